package daemon

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

func peerOf(fd int) int {
	pid, err := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0
	}
	return pid
}

// shortcut returns a short path to dir.
func shortcut(dir string) (path string, release func(), err error) {
	private, err := os.MkdirTemp("/tmp", "cursor-acp-link-")
	if err != nil {
		return "", nil, err
	}
	path, release = filepath.Join(private, "dir"), func() { _ = os.RemoveAll(private) }
	if err := os.Symlink(dir, path); err != nil {
		release()
		return "", nil, err
	}
	return path, release, nil
}

// descendants includes pid. They are only waited for, so a pid that is reused does no harm.
func descendants(pid int) []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	family := []int{pid}
	for i := 0; i < len(family) && pid > 0; i++ {
		for _, p := range all {
			if int(p.Eproc.Ppid) == family[i] {
				family = append(family, int(p.Proc.P_pid))
			}
		}
	}
	return family
}

func anyRunning(pids []int) bool {
	const zombie = 5
	return slices.ContainsFunc(pids, func(pid int) bool {
		p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
		return err == nil && p.Proc.P_stat != zombie
	})
}

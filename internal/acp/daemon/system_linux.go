package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func peerOf(fd int) int {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(cred.Pid)
}

// shortcut returns a short path to dir.
func shortcut(dir string) (path string, release func(), err error) {
	f, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprint("/proc/self/fd/", f.Fd()), func() { _ = f.Close() }, nil
}

func statusField(pid int, name string) []string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

// descendants includes pid. They are only waited for, so a pid that is reused does no harm.
func descendants(pid int) []int {
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", family[i]))
		for _, thread := range threads {
			children, _ := os.ReadFile(thread)
			for child := range strings.FieldsSeq(string(children)) {
				if pid, err := strconv.Atoi(child); err == nil {
					family = append(family, pid)
				}
			}
		}
	}
	return family
}

func anyRunning(pids []int) bool {
	return slices.ContainsFunc(pids, func(pid int) bool {
		state := statusField(pid, "State")
		return len(state) > 0 && state[0] != "Z"
	})
}

package proc

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Orphans go to launchd, so the keeper has to have seen a process while it had a parent.
const adoptsOrphans = false

func self() (string, error) { return os.Executable() }

func adopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func processes() (all []process) {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range table {
		all = append(all, process{int(p.Proc.P_pid), int(p.Eproc.Ppid), int(p.Eproc.Pgid), p.Proc.P_starttime.Nano()})
	}
	return all
}

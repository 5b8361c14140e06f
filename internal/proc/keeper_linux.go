package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const adoptsOrphans = true

// self names this program even if its file has since been replaced.
func self() (string, error) { return "/proc/self/exe", nil }

// adopt makes the keeper the parent of its tree's orphans, and returns how to start the leader.
func adopt() *syscall.SysProcAttr {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The fields follow the program's name, which can hold anything.
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 19 {
			p := process{pid: pid}
			p.parent, _ = strconv.Atoi(fields[1])
			p.group, _ = strconv.Atoi(fields[2])
			p.start, _ = strconv.ParseInt(fields[19], 10, 64)
			all = append(all, p)
		}
	}
	return all
}

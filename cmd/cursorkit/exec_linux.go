package main

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// becomeCommand replaces this process, so that signals and the status need no passing on.
func becomeCommand(program string, argv, env []string) error { return syscall.Exec(program, argv, env) }

// inForeground is false for a background job, which reading the terminal would stop.
func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || int(group) == unix.Getpgrp()
}

func discardInput(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground is false for a background job, which reading the terminal would stop.
func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || int(group) == unix.Getpgrp()
}

func discardInput(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}

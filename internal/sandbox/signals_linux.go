package sandbox

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

func relayedSignals() []syscall.Signal {
	return []syscall.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2}
}

func catchSignals(caught chan<- os.Signal) {
	for _, sig := range relayedSignals() {
		// Under nohup, the command should inherit the ignoring.
		if !signal.Ignored(sig) {
			signal.Notify(caught, sig)
		}
	}
}

// pending takes a signal that was caught, or returns 0.
func pending(caught <-chan os.Signal) syscall.Signal {
	select {
	case sig := <-caught:
		return sig.(syscall.Signal)
	default:
		return 0
	}
}

// withBlocked runs f with signals blocked on this thread, which must be locked.
// A process that f starts keeps them blocked.
func withBlocked(signals []syscall.Signal, f func() error) error {
	var set, before unix.Sigset_t
	for _, sig := range signals {
		set.Val[0] |= 1 << (sig - 1)
	}
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &set, &before); err != nil {
		return err
	}
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }()
	return f()
}

// A terminal is this process's controlling terminal, or noTerminal.
type terminal int

const noTerminal terminal = -1

func openTerminal() terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return noTerminal
	}
	return terminal(fd)
}

func (t terminal) foreground() int {
	group, _ := unix.IoctlGetUint32(int(t), unix.TIOCGPGRP)
	return int(group)
}

// close takes the terminal back from a shell that ran inside, which cannot name our group to return it.
func (t terminal) close() {
	if t == noTerminal {
		return
	}
	if group := t.foreground(); group > 0 && unix.Kill(-group, 0) == unix.ESRCH {
		_ = withBlocked([]syscall.Signal{unix.SIGTTOU}, func() error { return unix.IoctlSetPointerInt(int(t), unix.TIOCSPGRP, unix.Getpgrp()) })
	}
	_ = unix.Close(int(t))
}

// relay passes a signal on, unless the keyboard has sent it to the command already.
func relay(sig os.Signal, command *os.Process, t terminal) {
	switch {
	case sig != unix.SIGINT && sig != unix.SIGQUIT:
		_ = command.Signal(sig)
	case t.foreground() != unix.Getpgrp():
		signalGroup(command, sig.(syscall.Signal))
	}
}

// signalGroup reaches the command's children too, unless its group is ours.
func signalGroup(command *os.Process, sig syscall.Signal) {
	if group, err := unix.Getpgid(command.Pid); err == nil && group > 1 && group != unix.Getpgrp() && command.Signal(syscall.Signal(0)) == nil {
		_ = unix.Kill(-group, sig)
		return
	}
	_ = command.Signal(sig)
}

// Package inner is the first thing to run inside the sandbox: this same
// program, started again. It opens the proxy's port, applies Landlock and
// becomes the command.
//
// It does so during initialisation, and imports only syscall, so that it runs
// before the packages whose initialisation is most of our start-up time.
package inner

const (
	// Variable is set to 1 to select this stage. Its arguments are the Landlock
	// ABI as one letter from "a" (none) on, Listen or "-", the writable paths,
	// "--", and the command.
	Variable = "CURSORKIT_INNER_STAGE"
	Listen   = "listen"
	// ProxyPort is on the sandbox's own loopback.
	ProxyPort = 31280
	// reportFD gets a single NUL byte once confinement is complete. It carries the
	// listener, if asked for, then a pidfd of the sandbox's init, if there are pidfds.
	reportFD = 3
	// stderrFD is the command's standard error. Until then, 2 is reportFD too.
	stderrFD = 6
	// UnixSocketABI is the first Landlock that can restrict Unix sockets by path.
	UnixSocketABI = 9
)

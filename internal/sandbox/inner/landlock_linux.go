package inner

import (
	"syscall"
	"unsafe"
)

// From linux/landlock.h. A library would bring in imports that delay this stage.
const (
	sysCreateRuleset = 444
	sysAddRule       = 445
	sysRestrictSelf  = 446
	rulePathBeneath  = 1

	accessWriteFile   = 1 << 1
	accessChangeDir   = 1<<14 - 1<<4 // from REMOVE_DIR to REFER
	accessTruncate    = 1 << 14
	accessResolveUnix = 1 << 16

	scopeABI            = 6
	scopeAbstractSocket = 1 << 0
	scopeSignal         = 1 << 1

	oPath = 0x200000
)

// restrict allows writing only beneath the given paths. It stops what a
// read-only mount does not: writing to a host's FIFO, reopening an inherited
// file for writing, and signalling a process outside.
func restrict(abi int, writable []string) error {
	const fileAccess = accessWriteFile | accessTruncate
	attr := struct{ files, network, scoped uint64 }{files: fileAccess | accessChangeDir}
	if abi >= scopeABI {
		attr.scoped = scopeAbstractSocket | scopeSignal
	}
	if abi >= UnixSocketABI {
		// Granted nowhere, which leaves only the sockets made inside.
		attr.files |= accessResolveUnix
	}
	ruleset, _, errno := syscall.RawSyscall(sysCreateRuleset, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	allow := func(fd int, access uint64) syscall.Errno {
		rule := struct {
			access uint64
			fd     int32
		}{access, int32(fd)}
		_, _, errno := syscall.RawSyscall6(sysAddRule, ruleset, rulePathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
		return errno
	}
	for _, path := range writable {
		fd, err := syscall.Open(path, oPath|syscall.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		// A file takes no directory rights.
		if allow(fd, fileAccess|accessChangeDir) != 0 {
			if errno := allow(fd, fileAccess); errno != 0 {
				return errno
			}
		}
	}
	// For "> /dev/stdout". A pipe needs no rule, and refuses one.
	for fd := range 3 {
		if flags, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFL, 0); errno == 0 && flags&syscall.O_ACCMODE != syscall.O_RDONLY {
			_ = allow(fd, fileAccess)
		}
	}
	if _, _, errno := syscall.RawSyscall(sysRestrictSelf, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

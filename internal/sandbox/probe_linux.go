package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// Probe reports what this machine can enforce, by starting a sandbox.
func Probe(ctx context.Context) Support {
	here, _ := os.Getwd()
	if here == "/" {
		return probe(ctx, nil)
	}
	return probe(ctx, []string{here})
}

func probe(ctx context.Context, untrusted []string) Support {
	s := Support{LandlockABI: landlockABI()}
	if s.Bubblewrap, s.Err = findBubblewrap(untrusted); s.Err != nil {
		return s
	}
	version, _ := exec.CommandContext(ctx, s.Bubblewrap, "--version").Output()
	s.Version = strings.TrimPrefix(strings.TrimSpace(string(version)), "bubblewrap ")
	args := append(isolation(), "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "/bin/sh", "-c", ":")
	for range setUpAttempts {
		out, err := exec.CommandContext(ctx, s.Bubblewrap, args...).CombinedOutput()
		if s.Err = err; err == nil {
			break
		}
		s.Err = fmt.Errorf("%w: %s; %s", ErrUnavailable, cmp.Or(strings.TrimSpace(string(out)), "bwrap: "+err.Error()), cure(kernelSetting))
	}
	return s
}

func isolation() []string {
	return []string{"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"}
}

// findBubblewrap passes over directories where a confined command could have left a bwrap of its own.
func findBubblewrap(untrusted []string) (string, error) {
	if auditArch() == 0 {
		return "", fmt.Errorf("%w on %s; use an amd64, arm64 or riscv64 build", ErrUnavailable, runtime.GOARCH)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		program := filepath.Join(dir, "bwrap")
		if !filepath.IsAbs(dir) || unix.Access(program, unix.X_OK) != nil {
			continue
		}
		if program, err := resolve(program, func(link string) bool { return withinAny(link, untrusted) }); err == nil && !withinAny(program, untrusted) {
			return program, nil
		}
	}
	return "", fmt.Errorf("%w: bwrap is not on PATH, outside the writable paths; install bubblewrap (apt install bubblewrap, or dnf install bubblewrap)", ErrUnavailable)
}

// landlockABI is 0 below version 3, which could not tell truncating from reading.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || abi < 3 {
		return 0
	}
	return int(abi)
}

func kernelSetting(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(value))
}

// cure says what would let bubblewrap start.
func cure(setting func(name string) string) string {
	switch {
	case strings.HasSuffix(setting("kernel/osrelease"), "-Microsoft"):
		return "WSL1 has no namespaces: convert the distribution with `wsl --set-version NAME 2`"
	case setting("user/max_user_namespaces") == "0":
		return "user namespaces are off: run `sudo sysctl user.max_user_namespaces=15000`"
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "user namespaces are off: run `sudo sysctl kernel.unprivileged_userns_clone=1`"
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts user namespaces: load a profile that grants bwrap `userns` (bwrap-userns-restrict, in apparmor-profiles), or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
	}
	return "bubblewrap must be able to create user namespaces and mount /proc: in Docker, add `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`"
}

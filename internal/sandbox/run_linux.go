package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cursorkit/cursorkit/internal/egress"
	"github.com/cursorkit/cursorkit/internal/proc"
	"github.com/cursorkit/cursorkit/internal/sandbox/inner"
)

const defaultGrace = 5 * time.Second

// Run runs a command confined, and returns once every process it started has
// ended. When ctx is done the command gets SIGTERM, and after its grace SIGKILL.
// However the command ends, that is a Result and not an error.
func Run(ctx context.Context, spec Spec, c Command) (Result, error) {
	return run(ctx, spec, c, landlockABI())
}

func run(ctx context.Context, spec Spec, c Command, abi int) (Result, error) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return Result{}, errors.New("there is no command to run")
	}
	// Bubblewrap dies with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	signals, tty := make(chan os.Signal, 8), noTerminal
	if c.Foreground {
		catchSignals(signals)
		defer signal.Stop(signals)
		tty = openTerminal()
		defer tty.close()
	}

	var l layout
	defer l.release()
	if err := l.plan(spec); err != nil {
		return Result{}, err
	}
	launch, err := bubblewrap(&l, c, spec.Proxy != nil, abi)
	if err != nil {
		return Result{}, err
	}
	// Only a command that shares our terminal has to share our process group.
	launch.detached = tty == noTerminal
	box, err := launch.start(ctx, c)
	if err != nil {
		return Result{}, cmp.Or(ctx.Err(), probe(ctx, l.granted).Err, fmt.Errorf("%w: %w", ErrUnavailable, err))
	}

	// The proxy outlasts ctx, since a command may need it to clean up.
	running, finish := context.WithCancel(context.WithoutCancel(ctx))
	var helpers sync.WaitGroup
	if box.listener != nil {
		helpers.Go(func() { _ = spec.Proxy.Serve(running, box.listener) })
	}
	helpers.Go(func() {
		cancelled, expired := ctx.Done(), (<-chan time.Time)(nil)
		if c.Foreground {
			cancelled = nil
		}
		for {
			select {
			case sig := <-signals:
				relay(sig, box.command, tty)
			case <-cancelled:
				signalGroup(box.command, unix.SIGTERM)
				cancelled, expired = nil, time.After(cmp.Or(c.Grace, defaultGrace))
			case <-expired:
				_ = box.bwrap.Process.Kill()
			case <-running.Done():
				return
			}
		}
	})
	err = box.bwrap.Wait()
	finish()
	helpers.Wait()
	box.awaitEnd()

	result := Result{Created: l.created()}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		result.ExitCode, err = proc.ExitCode(exit.Sys().(syscall.WaitStatus)), nil
	}
	return result, err
}

// bubblewrap prepares the command line that sets up the sandbox and runs the inner stage.
func bubblewrap(l *layout, c Command, proxied bool, abi int) (*launcher, error) {
	program, err := findBubblewrap(slices.DeleteFunc(slices.Clone(l.granted), func(path string) bool { return path == "/" }))
	if err != nil {
		return nil, err
	}
	dir, err := realDir(cmp.Or(c.Dir, l.workspace))
	if err != nil {
		return nil, fmt.Errorf("cannot use the working directory: %w", err)
	}
	if l.hides(dir) {
		return nil, fmt.Errorf("the read boundary hides the working directory %s; change to the workspace, or add the directory to additionalReadPaths", dir)
	}
	mounts, writable, err := l.arguments()
	if err != nil {
		return nil, err
	}
	env, status, listen := slices.Clone(c.Env), "bubblewrap", "-"
	if env == nil {
		env = os.Environ()
	}
	if abi > 0 {
		status = "fully_enforced"
	}
	if proxied {
		env, listen = append(env, egress.Env("127.0.0.1:"+strconv.Itoa(inner.ProxyPort))...), inner.Listen
	}
	// The descriptors are those that the launcher passes.
	stage := []string{"--chdir", dir, "--seccomp", "4", "--setenv", inner.Variable, "1", "/proc/self/fd/5", string(rune('a' + min(abi, 25))), listen}
	env = slices.Concat(env, []string{
		"CURSOR_AGENT=1", "CURSOR_SANDBOX=native", "CURSOR_SANDBOX_LANDLOCK_STATUS=" + status,
		"CURSOR_ORIG_UID=" + strconv.Itoa(os.Getuid()), "CURSOR_ORIG_GID=" + strconv.Itoa(os.Getgid()),
	})
	argv := slices.Concat([]string{program}, isolation(), mounts, stage, writable, []string{"--"}, c.Argv)
	return &launcher{argv: argv, env: env, filter: seccompFilter(abi >= inner.UnixSocketABI), proxied: proxied}, nil
}

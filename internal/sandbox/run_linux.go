package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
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
	cmd, err := bubblewrap(&l, c, spec.Proxy != nil, abi)
	if err != nil {
		return Result{}, err
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	// Only a command that shares our terminal has to share our process group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: tty == noTerminal, Pdeathsig: unix.SIGKILL}
	report, err := start(cmd, c.Stdin, seccompFilter(abi >= inner.UnixSocketABI))
	if err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	box, err := awaitStart(report, spec.Proxy != nil)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if ctx.Err() != nil {
			return Result{}, ctx.Err()
		}
		return Result{}, cmp.Or(probe(ctx, l.granted).Err, fmt.Errorf("%w: %w", ErrUnavailable, err))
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
				_ = cmd.Process.Kill()
			case <-running.Done():
				return
			}
		}
	})
	err = cmd.Wait()
	finish()
	helpers.Wait()
	box.awaitEnd()

	result := Result{Created: l.created()}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		result.ExitCode, err = exit.ExitCode(), nil
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			result.ExitCode = 128 + int(status.Signal())
		}
	}
	return result, err
}

// bubblewrap returns the command line that sets up the sandbox and runs the inner stage.
func bubblewrap(l *layout, c Command, proxied bool, abi int) (*exec.Cmd, error) {
	program, err := findBubblewrap(slices.DeleteFunc(slices.Clone(l.granted), func(path string) bool { return path == "/" }))
	if err != nil {
		return nil, err
	}
	dir, err := realDir(cmp.Or(c.Dir, l.workspace))
	if err != nil {
		return nil, fmt.Errorf("cannot use the working directory: %w", err)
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
	// The descriptors are those that start passes.
	stage := []string{"--chdir", dir, "--seccomp", "4", "--setenv", inner.Variable, "1", "/proc/self/fd/5", string(rune('a' + min(abi, 25))), listen}
	cmd := exec.Command(program, slices.Concat(isolation(), mounts, stage, writable, []string{"--"}, c.Argv)...)
	cmd.Stdout, cmd.Stderr = c.Stdout, c.Stderr
	cmd.Env = slices.Concat(env, []string{
		"CURSOR_AGENT=1", "CURSOR_SANDBOX=native", "CURSOR_SANDBOX_LANDLOCK_STATUS=" + status,
		"CURSOR_ORIG_UID=" + strconv.Itoa(os.Getuid()), "CURSOR_ORIG_GID=" + strconv.Itoa(os.Getgid()),
	})
	return cmd, nil
}

// start starts bubblewrap, and returns the socket that the inner stage reports on.
func start(cmd *exec.Cmd, stdin io.Reader, filter []byte) (report *os.File, err error) {
	// By descriptor, since our path may be hidden inside.
	self, err := os.OpenFile("/proc/self/exe", unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	defer self.Close()
	filterOut, filterIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer filterOut.Close()
	_, err = filterIn.Write(filter)
	if err := cmp.Or(err, filterIn.Close()); err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "report"), os.NewFile(uintptr(pair[1]), "report")
	defer theirs.Close()
	cmd.ExtraFiles = []*os.File{theirs, filterOut, self}
	// This has the kernel tell us the command's pid as we see it.
	err = cmp.Or(unix.SetsockoptInt(pair[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1), connectStdin(cmd, stdin))
	if err == nil {
		// Bubblewrap would die of a Ctrl-C, and take the command with it.
		err = withBlocked(relayedSignals(), cmd.Start)
	}
	if err != nil {
		_ = ours.Close()
		return nil, err
	}
	return ours, nil
}

// connectStdin differs from os/exec in not waiting for a reader that never ends.
func connectStdin(cmd *exec.Cmd, stdin io.Reader) error {
	if _, isFile := stdin.(*os.File); isFile || stdin == nil {
		cmd.Stdin = stdin
		return nil
	}
	pipe, err := cmd.StdinPipe()
	if err == nil {
		go func() {
			defer pipe.Close()
			_, _ = io.Copy(pipe, stdin)
		}()
	}
	return err
}

// A box is a running sandbox.
type box struct {
	command  *os.Process
	listener net.Listener
	// pidfds holds that of the sandbox's init, if the kernel has pidfds.
	pidfds []int
}

func awaitStart(report *os.File, proxied bool) (b box, err error) {
	defer report.Close()
	control, length := make([]byte, 256), 0
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, length, _, _, err = unix.Recvmsg(int(report.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:length])
	for _, message := range messages {
		if sender, err := unix.ParseUnixCredentials(&message); err == nil && sender.Pid > 0 {
			b.command, _ = os.FindProcess(int(sender.Pid))
		} else if fds, err := unix.ParseUnixRights(&message); err == nil {
			b.pidfds = fds
		}
	}
	if err != nil || b.command == nil || proxied && len(b.pidfds) == 0 {
		return b, errors.New("bubblewrap could not set up the sandbox; its own message says which path to mend")
	}
	if proxied {
		socket := os.NewFile(uintptr(b.pidfds[0]), "proxy")
		defer socket.Close()
		b.pidfds = b.pidfds[1:]
		b.listener, err = net.FileListener(socket)
	}
	return b, err
}

// awaitEnd waits for the sandbox's init, which the kernel lets end only after all its other processes.
func (b box) awaitEnd() {
	_ = b.command.Release()
	for _, fd := range b.pidfds {
		_ = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0)
		for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(defaultGrace.Milliseconds()))
		}
		_ = unix.Close(fd)
	}
}

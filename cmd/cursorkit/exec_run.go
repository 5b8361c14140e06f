package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"

	"github.com/cursorkit/cursorkit/internal/egress"
	"github.com/cursorkit/cursorkit/internal/report"
	"github.com/cursorkit/cursorkit/internal/sandbox"
	"github.com/cursorkit/cursorkit/internal/sandbox/policy"
	"github.com/cursorkit/cursorkit/internal/words"
)

func (e *execution) run() error {
	if err := e.c.Err(); err != nil {
		return err
	}
	// From here on signals are the command's, and its status is not to become "interrupted".
	releaseSignals()
	exempt := e.exemption() != ""
	// The shared cache is the one setting that reaches an unconfined command.
	if !exempt || e.policy.SharedBuildCache.Value {
		e.announce()
	}
	if exempt {
		return e.runOutside()
	}
	if e.autoRun.Value == runIfApproved {
		if !e.canPrompt() {
			return errors.New("the command needs approval, and there is no terminal to ask on: use --allowlist-add, or --auto-run sandbox")
		}
		switch answer := e.ask("Run "+words.Shell(e.argv)+"?", choiceConfined); answer {
		case choiceSkip:
			return errors.New("skipped")
		case choiceOutside, choiceAllowlist:
			return e.leaveSandbox(answer)
		}
	}
	code, err := e.runConfined()
	if errors.Is(err, sandbox.ErrUnavailable) {
		return fmt.Errorf("%w\nThe command was not run. To run it unconfined, pass --auto-run everything", err)
	} else if err != nil || code == 0 {
		return err
	}
	// A refused write shows only in the command's own output, which is not ours to
	// read, so any failure but a signal or a missing program may be the sandbox's doing.
	if (code < exitNotFound || code == 128 || code > 128+64) && e.canPrompt() {
		if answer := e.ask(fmt.Sprintf("%s failed in the sandbox, with status %d.", words.Shell(e.argv), code)); answer != choiceSkip {
			return e.leaveSandbox(answer)
		}
	}
	return &exitError{code: code}
}

// announce says what was passed over, and what the repository has granted itself.
func (e *execution) announce() {
	for _, warning := range e.policy.Warnings {
		e.say("%s", warning)
	}
	for _, gain := range e.policy.Widened {
		e.say("the repository widens access: %s (%s)", gain.Value, gain.Origin)
	}
}

// environment returns the command's, and the directories that it points into.
func (e *execution) environment() (env, writable []string, err error) {
	added := []string{"CURSOR_AGENT=1"}
	if e.policy.SharedBuildCache.Value {
		dir, caches, err := policy.BuildCache(os.TempDir())
		if err != nil {
			return nil, nil, err
		}
		added, writable = append(added, caches...), []string{dir}
	}
	// Environ drops the earlier of two values.
	return (&exec.Cmd{Env: slices.Concat(e.opts.Environ, added)}).Environ(), writable, nil
}

func (e *execution) runConfined() (code int, err error) {
	env, caches, err := e.environment()
	if err != nil {
		return 0, err
	}
	var hosts report.HostLog
	if e.c.Bool("log-hosts") {
		hosts.Live = func(line string) { e.say("%s", line) }
	}
	p := e.policy
	result, err := sandbox.Run(e.c.Context, sandbox.Spec{
		Workspace: e.opts.Workspace, ReadOnly: p.Type.Value == policy.ReadOnly,
		Writable: append(policy.Values(p.Writable), caches...), Readable: policy.Values(p.Readable),
		WorkspaceReadsOnly: p.ReadBoundary.Value == policy.Workspace, NoTempWrite: p.NoTempWrite.Value,
		Proxy: egress.NewProxy(p.Network, hosts.Record),
	}, sandbox.Command{
		Argv: e.argv, Dir: e.opts.Dir, Env: env, Foreground: true,
		Stdin: os.Stdin, Stdout: report.Direct(e.c.App.Writer), Stderr: e.c.App.ErrWriter,
	})
	for _, line := range hosts.Blocked() {
		e.say("%s", line)
	}
	for _, name := range result.Created {
		e.say("the command created %s, a protected name: look at it before an editor or git does", words.Quote(name))
	}
	return result.ExitCode, err
}

func (e *execution) leaveSandbox(answer choice) error {
	if answer == choiceAllowlist {
		if err := e.addToAllowlist(false); err != nil {
			return err
		}
	}
	return e.runOutside()
}

func (e *execution) runOutside() error {
	env, _, err := e.environment()
	if err != nil {
		return err
	}
	program, err := exec.LookPath(e.argv[0])
	if err == nil {
		err = becomeCommand(program, e.argv, env)
	}
	if _, ran := errors.AsType[*exitError](err); ran || err == nil {
		return err
	}
	code := exitNotExecutable
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		code = exitNotFound
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return &exitError{code, fmt.Sprintf("cannot run %s: %v", words.Quote(e.argv[0]), err)}
}

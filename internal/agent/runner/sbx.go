package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/cursorkit/cursorkit/internal/proc"
	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/internal/store"
	"github.com/cursorkit/cursorkit/kitspec"
)

const (
	// quickLimit is for the calls that only ask, or stop. Listing may have to start the daemon.
	quickLimit = 5 * time.Second
	listLimit  = time.Minute
	// Minor versions of 0.x: the first that re-attaches by --name, and the first known to take a kit as the agent.
	attachesByName  = 33
	takesKitAsAgent = 48
)

type sbx struct {
	Options
	agent   agent
	program string
	// minor is the x of version 0.x, or 0 if that is unknown.
	minor int
	// running is set while the sandbox may be up on our account.
	running, attached bool
	told              sync.Map
	// users is shared by every runner that has the sandbox up. It is nil if there is no place for it.
	users *flock.Flock
}

func newSbx(ctx context.Context, a agent, opts Options) (Runner, error) {
	s, err := findSbx(ctx, a, opts)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func findSbx(ctx context.Context, a agent, opts Options) (*sbx, error) {
	program, err := exec.LookPath("sbx")
	if err != nil {
		return nil, fmt.Errorf("%w: install Docker Sandboxes (https://docs.docker.com/ai/sandboxes/), or use --runner confined or --runner host", ErrNoSbx)
	}
	if err := checkName(opts.Sandbox); err != nil {
		return nil, err
	}
	if store.IsLayout(opts.Kit) {
		return nil, fmt.Errorf("sbx cannot read %s: restore it with \"cursorkit pull\", and name that directory", opts.Kit)
	}
	s := &sbx{Options: opts, agent: a, program: program}
	version, _ := s.ask(ctx, quickLimit, "version")
	s.minor = parseMinor(version)
	return s, context.Cause(ctx)
}

// parseMinor reads the output of "sbx version". Versions from 1.0 on count as very new.
func parseMinor(output string) int {
	for _, label := range []string{`client version[^\n]*?`, `version\D*`} {
		if m := regexp.MustCompile(`(?i)` + label + `(\d{1,4})\.(\d{1,4})`).FindStringSubmatch(output); m != nil {
			major, _ := strconv.Atoi(m[1])
			minor, _ := strconv.Atoi(m[2])
			return major*10_000 + minor
		}
	}
	return 0
}

// ask runs a short sbx command. Unlike the agent it is no tree, so that a daemon it starts can stay.
func (s *sbx) ask(ctx context.Context, limit time.Duration, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("sbx %s gave no answer in %v", args[0], limit))
	defer cancel()
	out, err := proc.Cmd{Name: s.program, Args: args, Grace: 100 * time.Millisecond}.Output(ctx)
	return string(out), explainSbx(err, out)
}

// explainSbx picks out the failure that has its own cure.
func explainSbx(err error, stdout []byte) error {
	exit, failed := errors.AsType[*proc.ExitError](err)
	if !failed {
		return err
	}
	// An event stream is the agent's, and may quote anything.
	if bytes.HasPrefix(stdout, []byte("{")) {
		return err
	}
	if strings.Contains(strings.ToLower(exit.Stderr+string(stdout)), "docker daemon not ready") {
		return fmt.Errorf("%w: start Docker, wait until \"sbx ls\" answers, and try again", ErrDockerNotReady)
	}
	return err
}

func (s *sbx) exists(ctx context.Context) (bool, error) {
	names, err := s.ask(ctx, listLimit, "ls", "--quiet")
	return err == nil && slices.Contains(strings.Split(strings.ReplaceAll(names, "\r", ""), "\n"), s.Sandbox), err
}

func (s *sbx) tellOnce(message string) {
	if _, told := s.told.LoadOrStore(message, true); !told {
		s.Notify(message)
	}
}

// target returns the arguments that name the sandbox to "sbx run", or to "sbx create" if it is missing.
func (s *sbx) target(ctx context.Context) (args []string, exists bool, err error) {
	// Any other failure to list counts as missing, and sbx then says what is wrong.
	if exists, err = s.exists(ctx); errors.Is(err, ErrDockerNotReady) || ctx.Err() != nil {
		return nil, false, cmp.Or(context.Cause(ctx), err)
	}
	if exists && s.Kit != "" && !s.attached {
		s.tellOnce(fmt.Sprintf("the sandbox %s exists, and keeps the kit it was created with: \"sbx rm %[1]s\" starts afresh", s.Sandbox))
	}
	s.attached = true
	switch {
	case exists && s.minor < attachesByName:
		return []string{s.Sandbox}, true, nil
	case exists && s.Kit != "":
		// The agent is checked if it is given, and is the kit's to name.
		return []string{"--name", s.Sandbox}, true, nil
	case s.Kit == "":
		return []string{"--name", s.Sandbox, s.Agent, "."}, exists, nil
	}
	args, err = s.kitArguments(ctx)
	return slices.Concat([]string{"--name", s.Sandbox}, args, []string{"."}), false, err
}

// runsV3 is the first minor version of sbx that runs v3 kits.
const runsV3 = 45

func (s *sbx) kitArguments(ctx context.Context) ([]string, error) {
	kit, dir, err := s.loadKit(ctx)
	if err != nil {
		return nil, err
	}
	if kit.V3 != nil && s.minor > 0 && s.minor < runsV3 {
		return nil, fmt.Errorf("%s is a v3 kit, which needs sbx 0.%d or later; update sbx", kit.Path, runsV3)
	}
	if kit.V3 != nil && dir != "" && (source.IsKit(dir) || len(kitspec.Descriptors(os.DirFS(dir))) > 1) {
		return nil, fmt.Errorf("sbx takes a directory, and %s is not the only kit in its own; move it, or name the published kit", kit.Path)
	}
	// sbx runs in the workspace, and takes a bare word for the name of an agent.
	ref := cmp.Or(dir, s.Kit)
	if _, err := os.Stat(ref); err == nil {
		if ref, err = filepath.Abs(ref); err != nil {
			return nil, err
		}
	}
	if kit.Kind.Value == "mixin" {
		return []string{"--kit", ref, s.Agent}, nil
	}
	if s.minor < takesKitAsAgent {
		// The release that changed the form is not documented, but its usage line shows it.
		if help, _ := s.ask(ctx, quickLimit, "run", "--help"); !regexp.MustCompile(`AGENT\|\w*KIT`).MatchString(help) {
			return []string{"--kit", ref, kit.Name.Value}, nil
		}
	}
	return []string{ref}, nil
}

func (s *sbx) Run(ctx context.Context, inv Invocation) (int, error) {
	target, exists, err := s.target(ctx)
	if err != nil {
		return -1, err
	}
	s.join(ctx)
	env, names := s.passEnv(inv.Env)
	args := slices.Concat([]string{"run"}, names, target, []string{"--"}, s.agent.withDefaults(inv.Args))
	if !s.agent.isOwnProgram(s.Program) {
		if !exists {
			if err := (proc.Cmd{Name: s.program, Args: append([]string{"create"}, target...), Dir: s.Workspace}).Run(ctx); err != nil {
				return -1, explainSbx(err, nil)
			}
		}
		args = slices.Concat([]string{"exec", "-i", "-w", s.Workspace}, names, []string{s.Sandbox, "--", s.Program}, inv.Args)
	}
	stdout := &head{to: cmp.Or(inv.Stdout, io.Discard)}
	inv.Args, inv.Env, inv.Stdout = args, env, stdout
	code, err := inv.command(s.program, s.Workspace).RunTree(ctx)
	if ctx.Err() != nil {
		// Ending the client need not end the agent, which is in another machine.
		if err := s.stop(); err != nil {
			s.Notify(err.Error())
		}
	}
	return unlessExit(code, explainSbx(err, stdout.kept))
}

// passEnv returns the environment for sbx, and the flags that hand it on by name alone.
func (s *sbx) passEnv(pairs []string) (env, flags []string) {
	for _, pair := range pairs {
		name, _, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			continue
		}
		if name == "HOME" || name == "PATH" {
			s.tellOnce(name + " is not passed into the sandbox, which has its own")
			continue
		}
		env, flags = append(env, pair), append(flags, "-e", name)
	}
	return env, flags
}

// withDefaults puts back the flag that sbx drops when the first argument is a bare word. It goes
// after the word: in front, sbx would add its own as well.
func (a agent) withDefaults(args []string) []string {
	usesNoTools := []string{"about", "auth", "create-chat", "login", "logout", "models", "status", "update"}
	decides := func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return flag == a.bypass || slices.Contains(a.rivals, flag)
	}
	if a.bypass == "" || len(args) == 0 || strings.HasPrefix(args[0], "-") || slices.Contains(usesNoTools, args[0]) || slices.ContainsFunc(args, decides) {
		return args
	}
	return slices.Concat(args[:1], []string{a.bypass}, args[1:])
}

// head keeps the start of what it passes on, which is where sbx's own complaint would be.
type head struct {
	to   io.Writer
	kept []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), 512-len(h.kept))]...)
	return h.to.Write(p)
}

// Login attaches this process's terminal to the agent in its sandbox, which is created if it is
// missing, so that the user can sign in. The sign-in lasts as long as the sandbox.
func Login(ctx context.Context, opts Options) error {
	s, err := openSbx(ctx, opts)
	if err != nil {
		return err
	}
	target, _, err := s.target(ctx)
	if err != nil {
		return err
	}
	cmd := proc.Cmd{Name: s.program, Args: append([]string{"run"}, target...), Dir: s.Workspace, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Interactive: true}
	return explainSbx(cmd.Run(ctx), nil)
}

// PublishPorts publishes each HOST:SANDBOX pair of ports, by default 3000:3000.
func PublishPorts(ctx context.Context, opts Options, ports ...string) error {
	s, err := openSbx(ctx, opts)
	if err != nil {
		return err
	}
	if exists, err := s.exists(ctx); err != nil {
		return err
	} else if !exists {
		return fmt.Errorf("there is no sandbox called %s: \"cursorkit loop --login\" creates it", s.Sandbox)
	}
	if len(ports) == 0 {
		ports = []string{"3000:3000"}
	}
	for _, pair := range ports {
		if _, err := s.ask(ctx, listLimit, "ports", s.Sandbox, "--publish", pair); err != nil {
			return fmt.Errorf("cannot publish %s: %w", pair, err)
		}
	}
	return nil
}

func openSbx(ctx context.Context, opts Options) (*sbx, error) {
	a, err := opts.complete()
	if err != nil {
		return nil, err
	}
	return findSbx(ctx, a, opts)
}

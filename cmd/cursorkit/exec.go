package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/config"
	"github.com/cursorkit/cursorkit/internal/egress"
	"github.com/cursorkit/cursorkit/internal/kitcheck"
	"github.com/cursorkit/cursorkit/internal/report"
	"github.com/cursorkit/cursorkit/internal/sandbox"
	"github.com/cursorkit/cursorkit/internal/sandbox/policy"
	"github.com/cursorkit/cursorkit/internal/secret"
	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/kitspec"
)

// As env(1) has them, so that they stand apart from the command's own.
const (
	exitNotRun        = 125
	exitNotExecutable = 126
	exitNotFound      = 127
)

// The auto-run modes.
const (
	runSandboxed  = "sandbox"
	runIfApproved = "ask"
	runEverything = "everything"
)

// autoRunModes and networkModes start with the default.
func autoRunModes() []string { return []string{runSandboxed, runIfApproved, runEverything} }

func networkModes() []string {
	return []string{string(policy.WithDefaults), string(policy.FilesOnly), string(policy.AllowAll)}
}

func execCommand() *cli.Command {
	return &cli.Command{
		Name:      "exec",
		Category:  groupCursor,
		Usage:     "run a command under Cursor's terminal-sandbox rules or a kit's network policy",
		ArgsUsage: "-- COMMAND [ARG...]",
		Description: `The command reads everywhere, writes in the workspace and temp, and reaches only
allowed hosts. ~/.cursor/sandbox.json and .cursor/sandbox.json adjust that.
It needs Linux or WSL2, and bubblewrap.

The exit status is the command's, or 125 if it was not run, 126 if it cannot be
run and 127 if it was not found.

Examples:
   cursorkit exec -- npm test
   cursorkit exec --kit kits/cursor --log-hosts -- ./install.sh
   cursorkit exec --explain`,
		Flags: kitFlags(
			&cli.StringFlag{Name: "kit", Usage: "run under `KIT`: reach only the hosts that it allows", TakesFile: true},
			&cli.StringFlag{Name: "workspace", Usage: "let the command write in `DIR`", DefaultText: "the repository's root, else .", TakesFile: true},
			oneOfOrVariable("network", "allow hosts by `MODE`", networkModes()),
			oneOfOrVariable("auto-run", "run commands confined, once approved or unconfined, by `MODE`", autoRunModes()),
			switchFlag("log-hosts", "print each host, and the rule that decided it"),
			switchFlag("no-prompt", "ask nothing, even on a terminal"),
			switchFlag("explain", "print the policy and what this machine can enforce, and run nothing"),
			switchFlag("json", "like --explain, as JSON"),
			switchFlag("allowlist-add", "from now on, run commands that start with these words unconfined"),
			switchFlag("allowlist-remove", "take these words off the allowlist"),
		),
		Action: execute,
	}
}

// An execution is one run of the command.
type execution struct {
	c                *cli.Context
	argv             []string
	autoRun, network policy.Setting[string]
	opts             policy.Options
	policy           *policy.Policy
	allowlist        []policy.Entry
}

func execute(c *cli.Context) error {
	e := &execution{c: c, argv: c.Args().Slice()}
	if err := e.readFlags(); err != nil {
		return err
	}
	if err := e.load(); err != nil {
		return err
	}
	switch {
	case c.Bool("allowlist-add"):
		return e.addToAllowlist(true)
	case c.Bool("allowlist-remove"):
		return e.opts.Allowlist().Remove(e.argv)
	case e.explains():
		return e.explain()
	}
	return e.run()
}

func (e *execution) explains() bool { return e.c.Bool("explain") || e.c.Bool("json") }

func (e *execution) readFlags() (err error) {
	c := e.c
	if e.autoRun, err = modeFlag(c, "auto-run", autoRunModes()); err != nil {
		return err
	}
	if e.network, err = modeFlag(c, "network", networkModes()); err != nil {
		return err
	}
	add, remove := c.Bool("allowlist-add"), c.Bool("allowlist-remove")
	switch {
	// Otherwise words of the command, such as --json or --, were taken for ours.
	case !slices.Equal(e.argv, os.Args[max(len(os.Args)-len(e.argv), 0):]):
		return usageError(c, "put -- before the command, so that its flags stay its own: cursorkit exec -- COMMAND [ARG...]")
	case add && remove || (add || remove) && e.explains():
		return usageError(c, "choose one of --allowlist-add, --allowlist-remove and --explain")
	case len(e.argv) == 0 && !e.explains():
		return usageError(c, "name a command: cursorkit exec -- COMMAND [ARG...]")
	case !c.IsSet("kit"):
		if c.IsSet("kit-arg") || c.IsSet("kit-args-file") {
			return usageError(c, "--kit-arg and --kit-args-file need --kit")
		}
	case c.IsSet("network") || c.String("auto-run") == runEverything:
		return usageError(c, "--kit sets the network policy, so it cannot go with --network or --auto-run everything")
	default:
		e.network = policy.Setting[string]{Value: "kit", Origin: "--kit"}
		if e.autoRun.Value == runEverything {
			e.autoRun = policy.Setting[string]{Value: runSandboxed, Origin: "--kit"}
		}
	}
	return nil
}

// modeFlag reads a flag, else its variable, else takes the first choice.
func modeFlag(c *cli.Context, flag string, choices []string) (policy.Setting[string], error) {
	variable := variableOf(flag)
	mode := policy.Setting[string]{Value: choices[0], Origin: "default"}
	if c.IsSet(flag) {
		mode.Value, mode.Origin = c.String(flag), "--"+flag
	} else if value := os.Getenv(variable); value != "" {
		mode.Value, mode.Origin = value, "$"+variable
	}
	return mode, checkChoice(c, mode.Origin, mode.Value, choices)
}

func (e *execution) load() (err error) {
	e.opts = policy.Options{Environ: os.Environ(), Mode: policy.NetworkMode(e.network.Value)}
	e.opts.Home, _ = os.UserHomeDir()
	e.opts.ConfigDir, _ = os.UserConfigDir()
	if e.opts.Dir, err = os.Getwd(); err == nil {
		e.opts.Dir, err = filepath.EvalSymlinks(e.opts.Dir)
	}
	if err != nil {
		return fmt.Errorf("cannot find the working directory: %w", err)
	}
	if e.opts.Workspace, err = e.workspace(); err != nil {
		return err
	}
	if e.c.IsSet("kit") {
		if err := e.loadKit(); err != nil {
			return err
		}
	}
	if e.policy, err = policy.Load(e.opts); err != nil {
		return err
	}
	e.allowlist, err = e.opts.Allowlist().Entries()
	return err
}

func (e *execution) workspace() (string, error) {
	if !e.c.IsSet("workspace") {
		root := config.RepositoryRoot(e.opts.Dir)
		// A repository of dotfiles would make the whole home writable from anywhere in it.
		if home, _ := filepath.EvalSymlinks(e.opts.Home); root == home {
			return e.opts.Dir, nil
		}
		return root, nil
	}
	named := e.c.String("workspace")
	if info, err := os.Stat(named); err != nil || !info.IsDir() {
		return "", fmt.Errorf("--workspace %q is not a directory; check the path", named)
	}
	if !filepath.IsAbs(named) {
		named = e.opts.Dir + string(filepath.Separator) + named
	}
	return filepath.EvalSymlinks(named)
}

func (e *execution) loadKit() error {
	loader, err := newKitLoader(e.c)
	if err != nil {
		return err
	}
	return loader.With(e.c.Context, e.c.String("kit"), func(_ *source.Source, kit *kitspec.Kit) error {
		if err := kit.Err(); err != nil {
			return fmt.Errorf("sbx does not load this kit:\n%w", err)
		}
		if err := kitcheck.CheckPolicy(kit); err != nil {
			return err
		}
		e.opts.Network = new(egress.KitPolicy(kit))
		return loader.CheckArgsTaken()
	})
}

// exemption says on what word of the user's the command runs unconfined, or "".
func (e *execution) exemption() string {
	switch {
	case e.opts.Network != nil: // outside, the kit's policy would not hold
		return ""
	case e.autoRun.Value == runEverything:
		return e.autoRun.Origin + " is " + runEverything
	case e.policy.Type.Value == policy.Insecure && e.autoRun.Value == runSandboxed:
		return "the type is " + policy.Insecure + " (" + e.policy.Type.Origin + ")"
	case len(e.allowlist) == 0:
		return ""
	}
	if argv, err := e.policy.Resolve(e.argv); err == nil {
		if i := slices.IndexFunc(e.allowlist, func(entry policy.Entry) bool { return entry.Matches(argv) }); i >= 0 {
			return "the allowlist has " + e.allowlist[i].String()
		}
	}
	return ""
}

func (e *execution) addToAllowlist(prefix bool) error {
	argv, err := e.policy.Resolve(e.argv)
	if err != nil {
		return fmt.Errorf("cannot add to the allowlist: %w", err)
	}
	entry := policy.Entry{Argv: argv, Prefix: prefix}
	if err := e.opts.Allowlist().Add(entry); err != nil {
		return err
	}
	e.say("%s now runs outside the sandbox", entry)
	return nil
}

func (e *execution) explain() error {
	outcome, support := "", sandbox.Probe(e.c.Context)
	if len(e.argv) > 0 {
		switch why := e.exemption(); {
		case why != "":
			outcome = "runs unconfined, because " + why
		case e.autoRun.Value == runIfApproved:
			outcome = "needs approval"
		case support.Err != nil:
			outcome = "is refused, because confinement is unavailable"
		default:
			outcome = "runs confined"
		}
	}
	return report.Explain(e.c.App.Writer, report.Exec{
		Workspace: e.opts.Workspace, AutoRun: e.autoRun, NetworkMode: e.network, Policy: e.policy,
		Allowlist: e.allowlist, Outcome: outcome, Support: support,
	}, e.c.Bool("json"))
}

// say prints one line that stands apart from the command's own output.
func (e *execution) say(format string, args ...any) {
	tell(e.c, "cursorkit: %s", report.Clean(secret.Mask(fmt.Sprintf(format, args...))))
}

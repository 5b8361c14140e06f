package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/config"
	"github.com/cursorkit/cursorkit/internal/kitcheck"
	"github.com/cursorkit/cursorkit/internal/report"
	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/lint"
)

func lintCommand() *cli.Command {
	return &cli.Command{
		Name:      "lint",
		Category:  groupAuthor,
		Usage:     "find the mistakes in kits",
		ArgsUsage: "[PATH...]",
		Description: `Runs validate and every rule on each kit under PATH (default "."). It runs nothing
from a kit. Errors exit 1; with --strict, warnings do too. A comment
"# cursorkit:ignore RULE" silences a finding, and .cursorkit.yaml sets severities.
A directory with both a spec.yaml and a v3 descriptor holds two kits.
A PATH named sandbox.json is checked as Cursor's file of that name.

Examples:
   cursorkit lint --strict --agent cursor kits/cursor
   cursorkit lint --fix`,
		Flags: kitFlags(
			formatFlag("sarif", "github"),
			jsonFlag(),
			strictFlag(),
			switchFlag("notes", "list the notes, which are otherwise only counted"),
			switchFlag("fix", "migrate each spec to v2 and mend what is safe to mend"),
			switchFlag("fix-unsafe", "like --fix, with the fixes that allow a new host"),
			switchFlag("diff", "print what --fix would change and write nothing; exit 1 if that is anything"),
			&cli.StringFlag{Name: "agent", Usage: "check that the kit suits the sbx agent `NAME`; nothing is run"},
			withFlag(),
			&cli.StringFlag{Name: "config", Usage: "read the settings from `FILE`, in place of .cursorkit.yaml [$CURSORKIT_CONFIG]", TakesFile: true},
			switchFlag("changed-files", `take each PATH as a changed file, and lint the kits under "." that those belong to`),
		),
		Action: lintKits,
	}
}

// A linter is one run of the command.
type linter struct {
	c          *cli.Context
	format     string
	agent      string
	fix        fixMode
	loader     *kitLoader
	settings   *config.Settings
	companions companions
	changes    *kitcheck.Changes // nil means every kit
	// sandboxFiles are the paths that name a sandbox.json.
	sandboxFiles []string
}

// linted is the outcome for one kit.
type linted struct {
	v3       bool
	findings []lint.Finding
	diff     string
	remarks  []string
	err      error
}

func lintKits(c *cli.Context) error {
	l, err := newLinter(c)
	if err != nil {
		return err
	}
	defer l.companions.close()
	refs, err := l.discover()
	if err != nil {
		return err
	}
	var (
		findings []lint.Finding
		errs     []error
		kits     int
		differs  bool
	)
	all := slices.Concat(inParallel(c.Context, refs, l.lintRef)...)
	dropShared(all)
	for _, kit := range all {
		if err := report.Patch(c.App.Writer, kit.diff); err != nil {
			return err
		}
		for _, remark := range kit.remarks {
			tell(c, "%s", report.Clean(remark))
		}
		if kit.err == nil {
			kits++
		}
		findings, errs, differs = append(findings, kit.findings...), append(errs, kit.err), differs || kit.diff != ""
	}
	for _, path := range l.sandboxFiles {
		found, err := kitcheck.LintSandboxFile(path, l.settings)
		findings, errs = append(findings, found...), append(errs, err)
	}
	if c.Err() != nil {
		return c.Err()
	}
	findings = slices.DeleteFunc(findings, func(f lint.Finding) bool { return f.Ignored })
	failure := errors.Join(errs...)
	if err := cmp.Or(failure, l.print(kits, findings, failure != nil)); err != nil {
		return err
	}
	if err := l.loader.checkArgsTaken(); err != nil {
		return err
	}
	strict := l.settings.Strict
	if c.IsSet("strict") {
		strict = c.Bool("strict")
	}
	if tally := report.Count(findings); tally.Errors > 0 || strict && tally.Warnings > 0 || differs {
		return errReported
	}
	return nil
}

func newLinter(c *cli.Context) (l *linter, err error) {
	l = &linter{c: c, agent: c.String("agent"), fix: fixModeOf(c)}
	if l.format, err = formatOf(c); err != nil {
		return nil, err
	}
	if l.fix.preview && (l.format == "json" || l.format == "sarif") {
		return nil, usageError(c, "--diff prints a diff, so it cannot print %s too", l.format)
	}
	if l.loader, err = newKitLoader(c); err != nil {
		return nil, err
	}
	if l.settings, err = config.Load(c.String("config")); err != nil {
		return nil, err
	}
	l.companions, err = openCompanions(l.loader, c.StringSlice("with"))
	return l, err
}

// lintRef does not fail, so that a kit that cannot be opened does not stop the others.
func (l *linter) lintRef(ref string) (all []linted) {
	opened, err := source.Open(l.c.Context, l.loader.client, ref)
	if err != nil {
		return []linted{{err: err}}
	}
	defer opened.Close()
	for _, src := range opened.Kits() {
		kit, err := l.loader.load(src)
		if err != nil {
			all = append(all, linted{err: err})
		} else if l.changes == nil || l.changes.Touch(src, kit) {
			out := linted{v3: kit.V3 != nil}
			out.err = l.lintOne(src, kit, &out)
			all = append(all, out)
		}
	}
	return all
}

func (l *linter) lintOne(src *source.Source, kit *kitspec.Kit, out *linted) error {
	with, err := l.companions.besides(l.loader, src, kit)
	if err != nil {
		return err
	}
	opts := kitcheck.Options{Agent: l.agent, With: with, Settings: l.settings, Args: l.loader.args}
	if l.fix.on {
		return l.fixOne(src, kit, opts, out)
	}
	out.findings = kitcheck.Lint(src, kit, opts)
	return nil
}

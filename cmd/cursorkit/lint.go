package main

import (
	"errors"
	"runtime"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/cursorkit/cursorkit/internal/kitcheck"
	"github.com/cursorkit/cursorkit/internal/report"
	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/internal/words"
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
from a kit. Errors exit 1; with --strict, warnings do too.

Example:
   cursorkit lint --strict --agent cursor kits/cursor`,
		Flags: kitFlags(
			&cli.StringFlag{Name: "format", Value: "text", Usage: "print findings as `FORMAT`: text or json"},
			jsonFlag(),
			strictFlag(),
			switchFlag("notes", "list the notes, which are otherwise only counted"),
			&cli.StringFlag{Name: "agent", Usage: "check that the kit can be run under the agent `NAME`"},
			&cli.StringSliceFlag{Name: "with", Usage: "check each kit as it runs together with `KIT`", TakesFile: true},
		),
		Action: lintKits,
	}
}

func lintKits(c *cli.Context) error {
	format := c.String("format")
	if c.Bool("json") {
		format = "json"
	}
	if format != "text" && format != "json" {
		return usageError(c, "--format takes text or json, not %q", format)
	}
	loader, err := newKitLoader(c)
	if err != nil {
		return err
	}
	refs, err := source.Discover(c.Args().Slice())
	if err != nil {
		return err
	}
	with, err := openCompanions(loader, c.StringSlice("with"))
	if err != nil {
		return err
	}
	defer with.close()
	findings, unreadable := lintAll(c, loader, refs, with)
	if err := printFindings(c, format, len(refs), findings); err != nil {
		return err
	}
	if unreadable != nil {
		return unreadable
	}
	if err := loader.checkArgsTaken(); err != nil {
		return err
	}
	if tally := report.Count(findings); tally.Errors > 0 || c.Bool("strict") && tally.Warnings > 0 {
		return errReported
	}
	return nil
}

// lintAll keeps the order of refs. A kit that cannot be opened does not stop the others.
func lintAll(c *cli.Context, loader *kitLoader, refs []string, with companions) ([]lint.Finding, error) {
	findings, errs := make([][]lint.Finding, len(refs)), make([]error, len(refs))
	agent := c.String("agent")
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, ref := range refs {
		if errs[i] = c.Err(); errs[i] != nil {
			break
		}
		workers.Go(func() error {
			errs[i] = loader.with(ref, func(src *source.Source, kit *kitspec.Kit) error {
				findings[i] = kitcheck.Lint(src, kit, kitcheck.Options{Agent: agent, With: with.besides(src, kit)})
				return nil
			})
			return nil
		})
	}
	_ = workers.Wait() // errors are kept by kit
	return slices.Concat(findings...), errors.Join(errs...)
}

func printFindings(c *cli.Context, format string, kits int, findings []lint.Finding) error {
	if format == "json" {
		return report.JSON(c.App.Writer, struct {
			Kits     int                  `json:"kits"`
			Findings []report.JSONFinding `json:"findings"`
		}{kits, report.JSONFindings(findings)})
	}
	if err := report.Findings(c.App.Writer, findings, c.Bool("notes")); err != nil {
		return err
	}
	tally, hint := report.Count(findings), ""
	if tally.Notes > 0 && !c.Bool("notes") {
		hint = " (--notes lists them)"
	}
	tell(c, "%s: %s%s", words.Count(kits, "kit"), tally, hint)
	return nil
}

package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/release"
	"github.com/cursorkit/cursorkit/internal/report"
	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/internal/store"
	"github.com/cursorkit/cursorkit/internal/words"
)

func publishCommand() *cli.Command {
	return &cli.Command{
		Name:      "publish",
		Category:  groupRelease,
		Usage:     "lint kits, build their images, and push both",
		ArgsUsage: "[PATH...]",
		Description: `For each kit under PATH (default "."), writes DEST/<name>-image if it has a Dockerfile,
then DEST/<name>-kit, and prints their digests. In a registry, the published spec names
the image that was pushed. Credentials come from Docker's config and helpers.

Example:
   cursorkit publish kits/cursor --to ghcr.io/acme`,
		Flags: buildFlags(
			&cli.StringFlag{Name: "to", Value: release.DefaultDestination, Usage: "publish to `DEST`: REGISTRY/NAMESPACE or oci:DIR"},
			tagFlag(),
			switchFlag("pin-image", "name the image by digest in the published spec"),
		),
		Action: publish,
	}
}

func tagFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "tag", Aliases: []string{"t"}, Usage: "use `TAG` in place of latest"}
}

func parseTags(c *cli.Context) ([]string, error) {
	for _, tag := range c.StringSlice("tag") {
		if err := store.CheckTag(tag); err != nil {
			return nil, usageError(c, "%v", err)
		}
	}
	return c.StringSlice("tag"), nil
}

func publish(c *cli.Context) (err error) {
	p, opts := newPublisher(c), release.Options{PinImage: c.Bool("pin-image")}
	if opts.To, err = store.ParseNamespace(p.Client, c.String("to")); err != nil {
		return usageError(c, "%v", err)
	}
	if opts.Tags, err = parseTags(c); err != nil {
		return err
	}
	if opts.Build, err = parseBuildOptions(c); err != nil {
		return err
	}
	refs, err := source.Discover(c.Args().Slice())
	if err != nil {
		return err
	}
	var kits []release.Kit
	var unread []release.Outcome
	for _, ref := range refs {
		switch kit, err := openKit(c, p, ref); {
		case err == nil:
			defer kit.Source.Close()
			kits = append(kits, kit)
		case c.Err() != nil:
			return err
		default:
			unread = append(unread, release.Outcome{Kit: source.Redact(ref), Error: err.Error()})
		}
	}
	plan, err := p.Plan(kits, opts)
	if err != nil {
		return err
	}
	if err := report.Findings(c.App.ErrWriter, plan.Findings, false); err != nil {
		return err
	}
	return carryOut(c, p, plan, unread)
}

// carryOut runs the plan, and reports its kits after those that could not be read.
func carryOut(c *cli.Context, p *release.Publisher, plan *release.Plan, unread []release.Outcome) error {
	var outcomes []release.Outcome
	failed := 0
	done := func(outcome release.Outcome) {
		outcomes = append(outcomes, outcome)
		if outcome.Image != nil && !c.Bool("json") {
			printWritten(c, &outcome.Image.Written)
		}
		if outcome.Error != "" {
			failed++
			tell(c, "cursorkit: cannot publish %s: %s", outcome.Kit, outcome.Error)
		} else if !c.Bool("json") {
			printWritten(c, outcome.Artifact)
		}
	}
	for _, outcome := range unread {
		done(outcome)
	}
	err := p.Run(c.Context, plan, done)
	if err == nil && c.Bool("json") {
		err = report.JSON(c.App.Writer, struct {
			Kits     []release.Outcome    `json:"kits"`
			Findings []report.JSONFinding `json:"findings"`
		}{outcomes, report.JSONFindings(plan.Findings)})
	}
	switch {
	case err != nil || failed == 0:
		return err
	case len(outcomes) == 1:
		return errReported
	}
	return fmt.Errorf("%d of %s failed", failed, words.Count(len(outcomes), "kit"))
}

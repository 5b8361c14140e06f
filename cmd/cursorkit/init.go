package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/scaffold"
	"github.com/cursorkit/cursorkit/internal/words"
)

func initCommand() *cli.Command {
	templates := scaffold.Templates()
	return &cli.Command{
		Name:      "init",
		Category:  groupAuthor,
		Usage:     "start a new kit",
		ArgsUsage: "DIR",
		Description: `Writes DIR/spec.yaml, for a kit named after DIR. It never overwrites one.

Example:
   cursorkit init --template mixin kits/my-tools`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "template", Value: templates[0], Usage: "start from `TEMPLATE`: " + words.Or(templates)},
		},
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 1, 1); err != nil {
				return err
			}
			template := c.String("template")
			if !slices.Contains(templates, template) {
				return usageError(c, "--template takes %s, not %q", words.Or(templates), template)
			}
			path, err := scaffold.Create(c.Args().First(), template)
			if err == nil {
				result(c, "%s", path)
			}
			return err
		},
	}
}

package main

import (
	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/schema"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:     "schema",
		Category: groupAuthor,
		Usage:    "print the JSON Schema of a spec",
		Description: `Example:
   cursorkit schema > kit.schema.json`,
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 0, 0); err != nil {
				return err
			}
			_, err := c.App.Writer.Write(schema.KitV2())
			return err
		},
	}
}

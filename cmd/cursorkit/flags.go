package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/registry"
)

// flagsFirst moves a command's flags in front of its arguments, because
// urfave/cli stops reading flags at the first argument. What follows "--" is
// not touched.
func flagsFirst(app *cli.App, args []string) []string {
	var command *cli.Command
	next := 1
	for choices := app.Commands; next < len(args); next++ {
		i := slices.IndexFunc(choices, func(c *cli.Command) bool { return c.HasName(args[next]) })
		if i < 0 {
			break
		}
		command, choices = choices[i], choices[i].Subcommands
	}
	if command == nil || command.SkipFlagParsing || len(command.Subcommands) > 0 {
		return args
	}
	ordered, operands := slices.Clone(args[:next]), []string{"--"}
	for ; next < len(args); next++ {
		switch arg := args[next]; {
		case arg == "--":
			return slices.Concat(ordered, operands, args[next+1:])
		case arg == "-h" || arg == "--help":
			return append(ordered, arg) // an argument would be taken for a help topic
		case len(arg) < 2 || arg[0] != '-':
			operands = append(operands, arg)
		case !takesValue(command, strings.TrimLeft(arg, "-")):
			ordered = append(ordered, arg)
		case next+1 == len(args):
			return append(ordered, arg) // last, so that the missing value is reported
		default:
			next++
			ordered = append(ordered, arg, args[next])
		}
	}
	return slices.Concat(ordered, operands)
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		documented, ok := flag.(cli.DocGenerationFlag)
		return ok && documented.TakesValue() && slices.Contains(flag.Names(), name)
	})
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func jsonFlag() cli.Flag { return switchFlag("json", "print the result as JSON") }

func strictFlag() cli.Flag { return switchFlag("strict", "fail on warnings too") }

func plainHTTPFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "plain-http", Usage: "reach the registry at `HOST[:PORT]` without TLS (loopback needs no flag)"}
}

// registryClient serves a command that has plainHTTPFlag.
func registryClient(c *cli.Context) *registry.Client {
	return registry.New(registry.Options{
		PlainHTTP: c.StringSlice("plain-http"),
		Notify:    func(message string) { tell(c, "%s", message) },
	})
}

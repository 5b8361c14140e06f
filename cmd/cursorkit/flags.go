package main

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/hub"
	"github.com/cursorkit/cursorkit/internal/registry"
	"github.com/cursorkit/cursorkit/internal/store"
)

// flagsFirst moves a command's flags in front of its arguments, because
// urfave/cli stops reading flags at the first argument. What follows "--" is
// not touched.
func flagsFirst(app *cli.App, args []string) []string {
	command, path, rest := findCommand(&cli.Command{Subcommands: app.Commands}, args[1:])
	if command.SkipFlagParsing || len(command.Subcommands) > 0 {
		return args
	}
	ordered, operands := slices.Concat(args[:1], path), []string{"--"}
	args = rest
	for next := 0; next < len(args); next++ {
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

// findCommand follows the names of subcommands. A group's flag that stands among
// them, as in "acp --name N stop", is left for the subcommand, with the rest.
func findCommand(command *cli.Command, args []string) (found *cli.Command, path, rest []string) {
	for len(args) > 0 && len(command.Subcommands) > 0 {
		flag, _, hasValue := strings.Cut(args[0], "=")
		isFlag := strings.HasPrefix(flag, "-") && takesValue(command, strings.TrimLeft(flag, "-"))
		switch sub := command.Command(args[0]); {
		case sub != nil:
			command, path, args = sub, append(path, args[0]), args[1:]
		case isFlag && hasValue:
			rest, args = append(rest, args[0]), args[1:]
		case isFlag && len(args) > 1:
			rest, args = append(rest, args[:2]...), args[2:]
		default:
			return command, path, append(rest, args...)
		}
	}
	return command, path, append(rest, args...)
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
	opts := networkOptions(c)
	opts.Keychain, opts.Transfer = hubAccount(c).Keychain(registry.DockerKeychain()), progressOf(c).Transfer
	return registry.New(opts)
}

func networkOptions(c *cli.Context) registry.Options {
	return registry.Options{PlainHTTP: c.StringSlice("plain-http"), Notify: func(message string) { tell(c, "%s", message) }}
}

func hubAccount(c *cli.Context) *hub.Account {
	return hub.NewAccount(os.Getenv, registry.New(networkOptions(c)).Download(), hubNamespace(writesTo(c)))
}

// writesTo returns the destination that the command line names, or "".
func writesTo(c *cli.Context) string {
	switch tags := c.StringSlice("tag"); {
	case c.Command.Name == "publish":
		to, _ := destination(c) // publish reports the error
		return to
	case c.Command.Name == "push":
		return c.Args().Get(1)
	case c.Command.Name == "build" && len(tags) > 0:
		return tags[0]
	}
	return ""
}

// hubNamespace returns the account that a reference to Docker Hub names, or "".
func hubNamespace(ref string) string {
	first, rest, found := strings.Cut(strings.TrimPrefix(ref, "oci://"), "/")
	if registry.IsDockerHub(first) {
		first, _, _ = strings.Cut(rest, "/")
	} else if !found || store.IsHost(first) {
		return ""
	}
	return first
}

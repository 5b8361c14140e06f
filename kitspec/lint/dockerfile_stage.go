package lint

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	dockershell "github.com/moby/buildkit/frontend/dockerfile/shell"

	"github.com/cursorkit/cursorkit/internal/recipe"
	"github.com/cursorkit/cursorkit/internal/shell"
	"github.com/cursorkit/cursorkit/kitspec"
)

// maxBuildValue bounds the working directory, which could otherwise grow on every line.
const maxBuildValue = 1024

const (
	flavorLabel      = "com.docker.sandboxes.flavor"
	startDockerLabel = "com.docker.sandboxes.start-docker"
)

// A buildStage holds the settings in force at its end, inherited ones included.
type buildStage struct {
	// root is the first of the stages that this one is built on, perhaps itself.
	root           *buildStage
	base, platform string
	from           []parser.Range

	user, flavor, startDocker, cmd, entrypoint buildSetting

	workdir   string
	shell     []string
	variables *buildScope
}

// A buildSetting is a value and the instruction that set it, which is nil if none did.
type buildSetting struct {
	value string
	at    []parser.Range
}

// A buildCopy is a COPY or an ADD.
type buildCopy struct {
	sources     []string
	destination string
	// staged is what is taken from another stage.
	staged         string
	link, checksum bool
	stage          *buildStage
	at             []parser.Range
}

// buildOf returns what the spec hands to the builder.
func buildOf(k *kitspec.Kit) *kitspec.Build {
	if k.Sandbox.Build != nil {
		return k.Sandbox.Build
	}
	build := &kitspec.Build{}
	for _, arg := range k.Args {
		if name := arg.BuildArg.Value; name != "" {
			build.Args = append(build.Args, kitspec.Variable{Name: name, Text: kitspec.Text{Value: cmp.Or(arg.Value, shell.Unknown)}})
		}
	}
	return build
}

func (d *dockerfile) read(k *kitspec.Kit) error {
	parsed, err := recipe.ParseOnce(k, d.file.Text)
	if err != nil {
		return err
	}
	build := buildOf(k)
	d.escape, d.lexer = parsed.Escape, dockershell.NewLex(parsed.Escape)
	given, global := &buildScope{}, &buildScope{}
	for _, arg := range build.Args {
		given.set(arg.Name, shellText(arg.Text))
	}
	for i := range parsed.Args {
		d.declare(&parsed.Args[i], global, given, nil)
	}
	expand := func(word string) string { return d.expand(word, global) }
	last, named := recipe.Walk(parsed, expand, func(written *instructions.Stage, base string, parent *buildStage) *buildStage {
		s := &buildStage{}
		if parent != nil {
			*s = *parent
		} else {
			s.root, s.platform, s.workdir = s, expand(written.Platform), shell.Unknown
		}
		s.base, s.from, s.variables = base, written.Location, s.variables.child()
		for _, command := range written.Commands {
			if arg, ok := command.(*instructions.ArgCommand); ok {
				d.declare(arg, s.variables, given, global)
			} else {
				d.follow(s, command)
			}
		}
		d.stages = append(d.stages, s)
		return s
	})
	if d.final = last; last == nil {
		return errors.New("there is no FROM line")
	}
	if target := build.Target; target.Value != "" && !target.IsPending() {
		if d.final = named[strings.ToLower(target.Value)]; d.final == nil {
			return fmt.Errorf("no stage is called %q, which sandbox.build.target asks for", target.Value)
		}
	}
	return nil
}

func (d *dockerfile) follow(s *buildStage, command instructions.Command) {
	at := command.Location()
	switch c := command.(type) {
	case *instructions.EnvCommand:
		for _, pair := range c.Env {
			s.variables.set(pair.Key, d.expand(pair.Value, s.variables))
		}
	case *instructions.LabelCommand:
		for _, pair := range c.Labels {
			switch label := (buildSetting{d.expand(pair.Value, s.variables), at}); d.expand(pair.Key, s.variables) {
			case flavorLabel:
				s.flavor = label
			case startDockerLabel:
				s.startDocker = label
			}
		}
	case *instructions.UserCommand:
		s.user = buildSetting{d.expand(c.User, s.variables), at}
	case *instructions.WorkdirCommand:
		s.workdir = d.resolve(s, c.Path)
	case *instructions.ShellCommand:
		s.shell = c.Shell
	case *instructions.CmdCommand:
		s.cmd = buildSetting{launchedProgram(c.ShellDependantCmdLine), at}
	case *instructions.EntrypointCommand:
		s.entrypoint = buildSetting{launchedProgram(c.ShellDependantCmdLine), at}
	case *instructions.CopyCommand:
		staged := ""
		if c.From != "" && len(c.SourcePaths) == 1 {
			staged = path.Join("/", d.expand(c.SourcePaths[0], s.variables))
		}
		d.copies = append(d.copies, buildCopy{destination: d.resolve(s, c.DestPath), staged: staged, link: c.Link, stage: s, at: at})
	case *instructions.AddCommand:
		sources := slices.Clone(c.SourcePaths)
		for i, source := range sources {
			sources[i] = d.expand(source, s.variables)
		}
		d.copies = append(d.copies, buildCopy{sources, d.resolve(s, c.DestPath), "", c.Link, c.Checksum != "", s, at})
	case *instructions.RunCommand:
		if len(c.CmdLine) > 0 {
			d.runs = append(d.runs, d.traceRun(s, c))
		}
	}
}

func launchedProgram(line instructions.ShellDependantCmdLine) string {
	if len(line.CmdLine) == 0 || line.PrependShell {
		return ""
	}
	return line.CmdLine[0]
}

func (d *dockerfile) resolve(s *buildStage, file string) string {
	if file = d.expand(file, s.variables); path.IsAbs(file) || strings.HasPrefix(file, shell.Unknown) || len(s.workdir) > maxBuildValue {
		return path.Clean(file)
	}
	return path.Join(s.workdir, file)
}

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

	"github.com/cursorkit/cursorkit/internal/locate"
	"github.com/cursorkit/cursorkit/internal/recipe"
	"github.com/cursorkit/cursorkit/internal/shell"
	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/kitspec"
)

// maxBuildValue bounds the working directory, which could otherwise grow on every line.
const maxBuildValue = 1024

// A dockerfile is what a build does, with its variables expanded.
type dockerfile struct {
	file *textfile.File
	// inline is the field of a v3 descriptor that holds the text, if one does.
	inline kitspec.Text
	escape rune
	lexer  *dockershell.Lex
	stages []*buildStage
	// final is the stage that becomes the image.
	final  *buildStage
	runs   []*buildRun
	copies []buildCopy
}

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

type dockerfileError struct {
	at      kitspec.Span
	message string
}

// readDockerfile returns neither result for a file that another frontend may understand.
func readDockerfile(p *pass) (*dockerfile, *dockerfileError) {
	start := locate.Start(p.in.Dockerfile.Path)
	if len(p.in.Dockerfile.Data) > textfile.MaxSize {
		return nil, &dockerfileError{start, textfile.ErrTooLarge.Error()}
	}
	d := &dockerfile{file: p.open(p.in.Dockerfile)}
	if p.isV3() && p.in.Dockerfile.Path == p.kit.Path {
		d.inline = p.kit.V3.Recipe.Inline
		if d.file, _ = textfile.Decode(p.kit.Path, p.in.Dockerfile.Data); d.inline.IsSet() {
			start = d.inline.Key()
		}
	}
	if d.file == nil || len(d.file.Text) != len(p.in.Dockerfile.Data) {
		return nil, &dockerfileError{start, "the file is UTF-16; save it as UTF-8"}
	}
	err := d.parse(buildOf(p.kit))
	if err == nil {
		return d, nil
	}
	if syntax, _, _, ok := parser.DetectSyntax(p.in.Dockerfile.Data); ok {
		if frontend, _ := parseImageName(syntax); frontend.repository != "docker/dockerfile" || strings.Contains(frontend.tag, "labs") {
			return nil, nil
		}
	}
	if located, ok := errors.AsType[*parser.LocationError](err); ok && len(located.Locations) > 0 {
		start = d.span(located.Locations[0], "")
	}
	message := err.Error()
	if strings.HasPrefix(message, "dockerfile parse error") {
		_, message, _ = strings.Cut(message, ": ")
	}
	return nil, &dockerfileError{start, message}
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

func (d *dockerfile) parse(build *kitspec.Build) error {
	parsed, err := recipe.Parse(d.file.Text)
	if err != nil {
		return err
	}
	stages, args := parsed.Stages, parsed.Args
	d.escape, d.lexer = parsed.Escape, dockershell.NewLex(parsed.Escape)
	given, global := &buildScope{}, &buildScope{}
	for _, arg := range build.Args {
		given.set(arg.Name, shellText(arg.Text))
	}
	for i := range args {
		d.declare(&args[i], global, given, nil)
	}
	named := map[string]*buildStage{}
	for _, written := range stages {
		base := d.expand(written.BaseName, global)
		s := &buildStage{}
		if parent := named[strings.ToLower(base)]; parent != nil {
			*s = *parent
		} else {
			s.root, s.platform, s.workdir = s, d.expand(written.Platform, global), shell.Unknown
		}
		s.base, s.from, s.variables = base, written.Location, s.variables.child()
		for _, command := range written.Commands {
			if arg, ok := command.(*instructions.ArgCommand); ok {
				d.declare(arg, s.variables, given, global)
			} else {
				d.follow(s, command)
			}
		}
		if d.stages, d.final = append(d.stages, s), s; written.Name != "" {
			named[written.Name] = s
		}
	}
	if d.final == nil {
		return errors.New("there is no FROM line")
	}
	if target := build.Target; target.Value != "" && !target.IsPending() {
		if d.final = named[strings.ToLower(target.Value)]; d.final == nil {
			return fmt.Errorf("no stage is called %q, which sandbox.build.target asks for", target.Value)
		}
	}
	return nil
}

func (d *dockerfile) declare(command *instructions.ArgCommand, scope, given, global *buildScope) {
	for _, arg := range command.Args {
		value, known := given.lookup(arg.Key)
		if !known && arg.Value != nil {
			value = d.expand(*arg.Value, scope)
		} else if !known {
			value, _ = global.Get(arg.Key)
		}
		scope.set(arg.Key, value)
	}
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

func (d *dockerfile) expand(word string, scope *buildScope) string {
	if expanded, ok := recipe.Expand(d.lexer, word, scope); ok {
		return expanded.Result
	}
	return shell.Unknown
}

// span returns where text is written in an instruction, or else the instruction's first line.
func (d *dockerfile) span(instruction []parser.Range, text string) kitspec.Span {
	if len(instruction) == 0 {
		return d.place(0, 0)
	}
	for _, r := range instruction {
		line, offset := d.file.Line(r.Start.Line)
		if at := strings.Index(line, text); at >= 0 && text != "" && !isCommentLine(line) {
			return d.place(offset+at, offset+at+len(text))
		}
	}
	line, offset := d.file.Line(max(instruction[0].Start.Line, 1))
	return d.place(offset+len(line)-len(strings.TrimLeft(line, " \t")), offset+len(line))
}

// place returns where part of the text is written.
func (d *dockerfile) place(start, end int) kitspec.Span {
	if d.inline.IsSet() {
		return d.inline.Within(min(start, len(d.inline.Value)), min(end, len(d.inline.Value)))
	}
	return locate.Span(d.file, start, end)
}

func isCommentLine(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

// A buildScope holds a stage's ARG and ENV values over those of the stage before.
type buildScope struct {
	values map[string]string
	parent *buildScope
	depth  int
}

func (s *buildScope) child() *buildScope {
	const maxDepth = 64
	if s == nil || s.depth == maxDepth {
		return &buildScope{}
	}
	return &buildScope{parent: s, depth: s.depth + 1}
}

func (s *buildScope) set(name, value string) {
	if s.values == nil {
		s.values = map[string]string{}
	}
	s.values[name] = value
}

func (s *buildScope) lookup(name string) (string, bool) {
	for ; s != nil; s = s.parent {
		if value, set := s.values[name]; set {
			return value, true
		}
	}
	return shell.Unknown, false
}

// Get counts every variable as set, since the base image or the builder may set it.
func (s *buildScope) Get(name string) (string, bool) {
	value, _ := s.lookup(name)
	return value, true
}

// Keys is only there for BuildKit's interface.
func (*buildScope) Keys() []string { return nil }

const (
	flavorLabel      = "com.docker.sandboxes.flavor"
	startDockerLabel = "com.docker.sandboxes.start-docker"
)

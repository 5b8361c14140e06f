package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/util/system"
	dockerspec "github.com/moby/docker-image-spec/specs-go/v1"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/cursorkit/cursorkit/internal/image/layerfs"
)

// plan is the build of one platform.
type plan struct {
	*build
	platform v1.Platform
	created  time.Time
	expand   *expander
	globals  vars
	stages   []*stage
	byName   map[string]*stage
	target   *stage
	remotes  []remoteFile
}

type stage struct {
	instructions.Stage
	index  int
	parent *stage // the stage that FROM names, if it names one
	needed bool

	base   *baseImage
	config dockerspec.DockerOCIImage
	vars   vars
	hasCmd bool // ENTRYPOINT drops a CMD that came from the base
	steps  []*step
	view   layerfs.View // set once the steps have run
	ran    bool
}

// step is an instruction that may change files.
type step struct {
	location []parser.Range
	text     string
	history  int  // its index in the image's history
	link     bool // it starts from an empty tree
	apply    func(ctx context.Context, e *editor) error
	draft    layerfs.Draft
}

// newPlan finds the stages that the target needs. It uses no network.
func (b *build) newPlan(platform v1.Platform) (*plan, error) {
	file, err := b.parse()
	if err != nil {
		return nil, err
	}
	if platform.OS != "linux" || platform.OSVersion != "" {
		return nil, b.at(file.stages[0].Location, unsupported("building for %s", platform))
	}
	p := &plan{build: b, platform: platform, created: b.Created, expand: newExpander(file.escape), byName: map[string]*stage{}}
	if err := p.setGlobals(file); err != nil {
		return nil, err
	}
	for i, parsed := range file.stages {
		s := &stage{Stage: parsed, index: i}
		if s.BaseName, err = p.expand.word(s.BaseName, p.globals); err != nil {
			return nil, b.at(s.Location, err)
		}
		if s.BaseName == "" {
			return nil, b.at(s.Location, fmt.Errorf("the base %q is empty; give its ARG a default, or pass --build-arg", parsed.BaseName))
		}
		s.parent = p.byName[s.BaseName]
		if s.Name != "" {
			p.byName[s.Name] = s
		}
		p.stages, p.target = append(p.stages, s), s
	}
	if b.Target != "" {
		if len(p.byName) == 0 {
			return nil, b.at(nil, fmt.Errorf("there is no stage %q; name one with FROM … AS %[1]s, or leave out the target", b.Target))
		}
		if p.target = p.byName[strings.ToLower(b.Target)]; p.target == nil {
			return nil, b.at(nil, fmt.Errorf("there is no stage %q; the named stages are %q", b.Target, slices.Sorted(maps.Keys(p.byName))))
		}
	}
	return p, p.markNeeded()
}

func (p *plan) setGlobals(file *dockerfile) error {
	target := cmp.Or(p.Target, file.stages[len(file.stages)-1].Name, "default")
	p.globals = automaticArgs(p.platform, target, p.BuildArgs)
	for _, key := range slices.Sorted(maps.Keys(p.BuildArgs)) {
		if err := p.specialArg(key, p.BuildArgs[key]); err != nil {
			return p.at(nil, err)
		}
	}
	for _, cmd := range file.args {
		if err := p.declare(&cmd, p.globals); err != nil {
			return p.at(cmd.Location(), err)
		}
		for _, arg := range cmd.Args {
			if err := p.specialArg(arg.Key, p.globals[arg.Key]); err != nil {
				return p.at(cmd.Location(), err)
			}
		}
	}
	return nil
}

// specialArg handles the arguments that BuildKit itself reads.
func (p *plan) specialArg(key, value string) error {
	switch {
	case value == "":
	case strings.HasPrefix(key, "BUILDKIT_"):
		return unsupported("the build argument %s", key)
	case key == "SOURCE_DATE_EPOCH":
		seconds, err := strconv.ParseUint(value, 10, 36)
		if err != nil {
			return unsupported("a SOURCE_DATE_EPOCH that is not a number of seconds")
		}
		p.created = time.Unix(int64(seconds), 0)
	}
	return nil
}

// declare carries out an ARG line.
func (p *plan) declare(cmd *instructions.ArgCommand, env vars) error {
	for _, arg := range cmd.Args {
		value, ok := p.BuildArgs[arg.Key]
		switch {
		case ok:
		case arg.Value != nil:
			var err error
			if value, err = p.expand.word(*arg.Value, env); err != nil {
				return err
			}
		default:
			if value, ok = p.globals[arg.Key]; !ok {
				continue
			}
		}
		if strings.HasPrefix(arg.Key, "BUILDKIT_SBOM_") {
			return unsupported("the build argument %s", arg.Key)
		}
		env[arg.Key] = value
	}
	return nil
}

// markNeeded goes backwards, since a stage can only depend on earlier ones.
func (p *plan) markNeeded() error {
	p.target.needed = true
	var first error
	for _, s := range slices.Backward(p.stages) {
		if !s.needed {
			continue
		}
		if s.parent != nil {
			s.parent.needed = true
		}
		for _, cmd := range slices.Backward(s.Commands) {
			err := screen(cmd)
			if c, ok := cmd.(*instructions.CopyCommand); ok && err == nil && c.From != "" {
				var from *stage
				if from, err = p.sourceStage(s, c.From); from != nil {
					from.needed = true
				}
			}
			first = cmp.Or(p.at(cmd.Location(), err), first)
		}
	}
	return first
}

// sourceStage returns the stage that COPY --from names, or nil if it names an image.
func (p *plan) sourceStage(s *stage, from string) (*stage, error) {
	if plain, err := p.expand.word(from, nil); err != nil || plain != from {
		return nil, errors.New("--from does not expand variables; name the image in a FROM line and copy from that stage")
	}
	source := p.byName[strings.ToLower(from)]
	if i, err := strconv.Atoi(from); err == nil {
		if i < 0 || i >= len(p.stages) {
			return nil, fmt.Errorf("there is no stage %d", i)
		}
		source = p.stages[i]
	}
	if source != nil && source.index >= s.index {
		return nil, fmt.Errorf("the stage %q must come before the stage that copies from it", from)
	}
	return source, nil
}

// configure works out each needed stage's configuration and steps.
func (p *plan) configure() error {
	for _, s := range p.stages {
		if !s.needed {
			continue
		}
		if err := p.inherit(s); err != nil {
			return p.at(s.Location, err)
		}
		for _, cmd := range s.Commands {
			if err := p.dispatch(s, cmd); err != nil {
				return p.at(cmd.Location(), err)
			}
		}
	}
	return nil
}

// inherit carries out a FROM line.
func (p *plan) inherit(s *stage) (err error) {
	s.vars = vars{}
	if s.parent != nil {
		s.base, s.config = s.parent.base, cloneConfig(s.parent.config)
		maps.Copy(s.vars, s.parent.vars)
	} else {
		platform := p.platform
		if s.Platform != "" {
			if platform, err = p.stagePlatform(s.Platform); err != nil {
				return err
			}
		}
		if s.base, err = p.resolveBase(s.BaseName, platform); err != nil {
			return err
		}
		s.config = cloneConfig(s.base.config)
	}
	config := &s.config.Config
	if len(config.OnBuild) > 0 {
		return unsupported("a base with ONBUILD triggers")
	}
	if !slices.ContainsFunc(config.Env, func(kv string) bool { return envKey(kv) == "PATH" }) {
		config.Env = append(config.Env, "PATH="+system.DefaultPathEnvUnix)
	}
	for _, kv := range config.Env {
		key, value, _ := strings.Cut(kv, "=")
		s.vars[key] = value
	}
	if config.WorkingDir != "" {
		config.WorkingDir, err = system.NormalizeWorkdir(config.WorkingDir, config.WorkingDir, "linux")
	}
	return err
}

func (p *plan) stagePlatform(flag string) (v1.Platform, error) {
	text, err := p.expand.word(flag, p.globals)
	if err != nil {
		return v1.Platform{}, err
	}
	platform, err := v1.ParsePlatform(text)
	if err != nil || platform.OS != "linux" || platform.Architecture == "" || platform.OSVersion != "" {
		return v1.Platform{}, unsupported("FROM --platform=%q", text)
	}
	return normalize(*platform), nil
}

// dispatch expands an instruction and applies it to the stage.
func (p *plan) dispatch(s *stage, cmd instructions.Command) error {
	// History holds the line as written, so the values of build arguments stay out of the image.
	text := printable(fmt.Sprint(cmd))
	s.config.History = append(s.config.History, ocispec.History{Created: new(p.created.UTC()), CreatedBy: text, EmptyLayer: true})
	if arg, ok := cmd.(*instructions.ArgCommand); ok {
		return p.declare(arg, s.vars)
	}
	if c, ok := cmd.(instructions.SupportsSingleWordExpansion); ok {
		if err := c.Expand(func(word string) (string, error) { return p.expand.word(word, s.vars) }); err != nil {
			return err
		}
	}
	if c, ok := cmd.(instructions.SupportsSingleWordExpansionRaw); ok {
		err := c.ExpandRaw(func(body string) (string, error) {
			result, err := p.expand.process(p.expand.heredoc, body, s.vars)
			return result.Result, err
		})
		if err != nil {
			return err
		}
	}

	st := &step{location: cmd.Location(), text: text, history: len(s.config.History) - 1}
	var err error
	switch c := cmd.(type) {
	case *instructions.WorkdirCommand:
		err = planWorkdir(s, st, c.Path)
	case *instructions.CopyCommand:
		err = p.planCopy(s, st, copyLine{SourcesAndDest: c.SourcesAndDest, from: c.From, chown: c.Chown, chmod: c.Chmod, link: c.Link})
	case *instructions.AddCommand:
		err = p.planCopy(s, st, copyLine{
			SourcesAndDest: c.SourcesAndDest, add: true, chown: c.Chown, chmod: c.Chmod, link: c.Link,
			checksum: c.Checksum, unpack: c.Unpack,
		})
	default:
		return p.setConfig(s, cmd)
	}
	s.steps = append(s.steps, st)
	return err
}

// files runs a stage's steps, once, and returns the tree they leave.
func (p *plan) files(ctx context.Context, s *stage) (layerfs.View, error) {
	if s.ran {
		return s.view, nil
	}
	view := s.base.view
	if s.parent != nil {
		var err error
		if view, err = p.files(ctx, s.parent); err != nil {
			return nil, err
		}
	}
	view = slices.Clone(view)
	for _, st := range s.steps {
		p.report("%s: %s", p.platform, st.text)
		e := &editor{View: append(view, &st.draft), draft: &st.draft}
		if st.link {
			e.View = layerfs.View{&st.draft}
		}
		if err := cmp.Or(ctx.Err(), st.apply(ctx, e)); err != nil {
			return nil, p.at(st.location, err)
		}
		if st.draft.Len() > 0 {
			view = append(view, &st.draft)
		}
	}
	s.view, s.ran = view, true
	return view, nil
}

// Package recipe reads the Dockerfile of a v3 kit into the model. It is apart
// from kitspec so that the library does not bring BuildKit with it.
package recipe

import (
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"github.com/cursorkit/cursorkit/internal/locate"
	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/internal/yamltext"
	"github.com/cursorkit/cursorkit/kitspec"
)

// Fill sets a v3 kit's base image, entrypoint, command and environment from its
// recipe and from the arguments that have env. A value that depends on the base
// image, such as one with $PATH, keeps the reference and is pending. A recipe that
// is missing or broken fills nothing: lint reports those.
//
// Fill only assigns to fields of kit, so it is safe on a shallow copy, and a
// second call changes nothing.
func Fill(kit *kitspec.Kit) {
	if kit == nil || kit.V3 == nil || isFilled(kit) {
		return
	}
	var variables []kitspec.Variable
	if final := read(kit); final != nil {
		variables = final.variables()
		kit.Sandbox.Image = final.image
		// A sandbox ignores those of a mixin.
		if kit.Kind.Value != kitspec.KindMixin {
			kit.Sandbox.Entrypoint, kit.Sandbox.Command = final.entrypoint.argv(), final.command.argv()
		}
	}
	for _, arg := range kit.Args {
		if arg.Env.Value != "" && (arg.HasValue || arg.Required.Value) {
			variables = append(variables, exported(arg))
		}
	}
	kit.Environment.Variables = lastOfEach(variables)
}

// isFilled relies on Load leaving both unset in v3. It holds for a composition of filled kits too.
func isFilled(kit *kitspec.Kit) bool {
	return kit.Sandbox.Image.IsSet() || len(kit.Environment.Variables) > 0
}

func argValue(arg kitspec.Arg) value {
	if arg.HasValue {
		return value{text: arg.Value}
	}
	return value{text: "${{ kit.args." + arg.Name + " }}", pending: true}
}

func exported(arg kitspec.Arg) kitspec.Variable {
	name := locate.Node(arg.Env.Loc)
	at, v := name.Range(), argValue(arg)
	if fallback := locate.Node(arg.Default.Loc); fallback != nil && fallback.Value == v.text {
		at = fallback.Range()
	}
	n := yamltext.Excerpt(name.Doc().File, at, v.text)
	n.Key, n.Pending = yamltext.Excerpt(name.Doc().File, name.Range(), name.Value), v.pending
	return kitspec.Variable{Name: arg.Env.Value, Text: textOf(n)}
}

func textOf(n *yamltext.Node) kitspec.Text {
	return kitspec.Text{Value: n.Value, Loc: kitspec.Loc(n.Ref())}
}

func lastOfEach(variables []kitspec.Variable) (kept []kitspec.Variable) {
	index := map[string]int{}
	for _, v := range variables {
		if i, seen := index[v.Name]; seen {
			kept[i] = v
		} else {
			index[v.Name], kept = len(kept), append(kept, v)
		}
	}
	return kept
}

// A stage holds what is in force at its end. Only its variables leave out its parent's.
type stage struct {
	parent              *stage
	image               kitspec.Text
	entrypoint, command *launch
	shell               []string
	env                 []kitspec.Variable
}

func (s *stage) variables() (all []kitspec.Variable) {
	for ; s != nil; s = s.parent {
		for _, v := range slices.Backward(s.env) {
			all = append(all, v)
		}
	}
	slices.Reverse(all)
	return all
}

type reader struct {
	source
	lexer         *shell.Lex
	given, global scope
}

// read returns the stage that becomes the image.
func read(kit *kitspec.Kit) *stage {
	recipe := kit.V3.Recipe
	if recipe == nil {
		return nil
	}
	file, err := textfile.Decode(recipe.Path, recipe.Data)
	if err != nil {
		return nil
	}
	parsed, err := Parse(file.Text)
	if err != nil {
		return nil
	}
	r := reader{source{file, locate.Node(recipe.Inline.Loc)}, shell.NewLex(parsed.Escape), scope{}, scope{}}
	r.lexer.SkipUnsetEnv = true
	for _, arg := range kit.Args {
		if arg.BuildArg.Value != "" && (arg.HasValue || arg.Required.Value) {
			r.given[arg.BuildArg.Value] = argValue(arg)
		}
	}
	for i := range parsed.Args {
		r.declare(&parsed.Args[i], r.global)
	}
	var final *stage
	variables := scope{}
	for _, written := range r.lineage(parsed.Stages) {
		s := &stage{parent: final, shell: []string{"/bin/sh", "-c"}}
		if final == nil {
			s.image = textOf(r.cursor(written.Location).place(written.BaseName, r.expand(written.BaseName, r.global)))
		} else {
			s.image, s.entrypoint, s.command, s.shell = final.image, final.entrypoint, final.command, final.shell
		}
		r.follow(s, written.Commands, variables)
		final = s
	}
	return final
}

// lineage returns the last stage after the stages that it is built on.
func (r *reader) lineage(stages []instructions.Stage) (chain []*instructions.Stage) {
	var wanted string
	for i := range slices.Backward(stages) {
		if s := &stages[i]; chain == nil || s.Name != "" && strings.EqualFold(s.Name, wanted) {
			chain, wanted = append(chain, s), r.expand(s.BaseName, r.global).text
		}
	}
	slices.Reverse(chain)
	return chain
}

func (r *reader) follow(s *stage, commands []instructions.Command, variables scope) {
	hasOwnCommand := false
	for _, command := range commands {
		switch c := command.(type) {
		case *instructions.ArgCommand:
			r.declare(c, variables)
		case *instructions.EnvCommand:
			at, first := r.cursor(c.Location()), len(s.env)
			for _, pair := range c.Env {
				key := at.place(pair.Key, r.expand(pair.Key, variables))
				n := at.place(pair.Value, r.expand(pair.Value, variables))
				n.Key = key
				s.env = append(s.env, kitspec.Variable{Name: key.Value, Text: textOf(n)})
			}
			for _, v := range s.env[first:] { // one instruction does not see its own values
				variables[v.Name] = value{text: v.Value, pending: v.IsPending(), isEnv: true}
			}
		case *instructions.ShellCommand:
			s.shell = c.Shell
		case *instructions.CmdCommand:
			s.command, hasOwnCommand = &launch{c.ShellDependantCmdLine, s.shell, r.cursor(c.Location())}, true
		case *instructions.EntrypointCommand:
			s.entrypoint = &launch{c.ShellDependantCmdLine, s.shell, r.cursor(c.Location())}
			if !hasOwnCommand { // an inherited CMD was meant for another program
				s.command = nil
			}
		}
	}
}

// A launch is a CMD or an ENTRYPOINT.
type launch struct {
	instructions.ShellDependantCmdLine
	shell []string
	at    *cursor
}

func (l *launch) argv() []kitspec.Text {
	if l == nil {
		return nil
	}
	argv, words, at := []kitspec.Text{}, l.CmdLine, l.at
	if l.PrependShell {
		for _, word := range l.shell {
			argv = append(argv, textOf(at.excerpt(at.keyword, word)))
		}
		words = []string{strings.Join(words, " ")}
	}
	for _, word := range words {
		argv = append(argv, textOf(at.place(word, value{text: word})))
	}
	return argv
}

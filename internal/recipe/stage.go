package recipe

import (
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"github.com/cursorkit/cursorkit/internal/locate"
	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/kitspec"
)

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
	parsed, err := ParseOnce(kit, file.Text)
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
	for _, written := range r.lineage(parsed) {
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
func (r *reader) lineage(d Dockerfile) (chain []*instructions.Stage) {
	type link struct {
		written *instructions.Stage
		parent  *link
	}
	expand := func(word string) string { return r.expand(word, r.global).text }
	last, _ := Walk(d, expand, func(written *instructions.Stage, _ string, parent *link) *link { return &link{written, parent} })
	for ; last != nil; last = last.parent {
		chain = append(chain, last.written)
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

package lint

import (
	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/cursorkit/cursorkit/internal/recipe"
	"github.com/cursorkit/cursorkit/internal/shell"
)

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

func (d *dockerfile) expand(word string, scope *buildScope) string {
	if expanded, ok := recipe.Expand(d.lexer, word, scope); ok {
		return expanded.Result
	}
	return shell.Unknown
}

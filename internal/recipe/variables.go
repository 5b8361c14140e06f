package recipe

import (
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

// maxValue bounds a variable, which could otherwise double on every line.
const maxValue = 1024

// Expand substitutes variables in a word. It fails on a malformed one, and
// where the result could grow without bound.
func Expand(lexer *shell.Lex, word string, variables shell.EnvGetter) (result shell.ProcessWordResult, ok bool) {
	if !strings.ContainsAny(word, "$'\"\\`") {
		return shell.ProcessWordResult{Result: word}, true
	}
	references := strings.Split(word, "${")[1:]
	for _, reference := range references {
		// Replacing every match can multiply a value's length.
		if end := strings.IndexAny(reference, "/}:#%?+-"); end >= 0 && strings.HasPrefix(reference[end:], "//") {
			return result, false
		}
	}
	hasVariables := strings.Contains(word, "$")
	if hasVariables && len(word) > maxValue {
		return result, false
	}
	result, err := lexer.ProcessWordWithMatches(word, variables)
	return result, err == nil && (!hasVariables || len(result.Result) <= maxValue)
}

type value struct {
	text string
	// pending is set if the text still refers to something unknown.
	pending bool
	// isEnv is set if ENV gave it, which no ARG overrides.
	isEnv bool
}

type scope map[string]value

// Get hides a long value, so that it is not copied for every reference.
func (s scope) Get(name string) (string, bool) {
	v, set := s[name]
	if len(v.text) > maxValue {
		return "", false
	}
	return v.text, set
}

// Keys is only there for BuildKit's interface.
func (scope) Keys() []string { return nil }

func (r *reader) expand(word string, variables scope) value {
	result, ok := Expand(r.lexer, word, variables)
	if !ok {
		return value{text: word, pending: true}
	}
	v := value{text: result.Result, pending: len(result.Unmatched) > 0}
	for name := range result.Matched {
		v.pending = v.pending || variables[name].pending
	}
	return v
}

func (r *reader) declare(command *instructions.ArgCommand, variables scope) {
	for _, arg := range command.Args {
		given, isGiven := r.given[arg.Key]
		global, isGlobal := r.global[arg.Key]
		switch {
		case variables[arg.Key].isEnv:
		case isGiven:
			variables[arg.Key] = given
		case arg.Value != nil:
			variables[arg.Key] = r.expand(*arg.Value, variables)
		case isGlobal:
			variables[arg.Key] = global
		case !isPlatformArg(arg.Key) && variables[arg.Key] == (value{}):
			variables[arg.Key] = value{} // declared, so known to be empty
		}
	}
}

// isPlatformArg reports whether the builder sets the argument, as it does TARGETARCH.
func isPlatformArg(name string) bool {
	switch strings.TrimPrefix(strings.TrimPrefix(name, "TARGET"), "BUILD") {
	case name:
	case "PLATFORM", "OS", "OSVERSION", "ARCH", "VARIANT":
		return true
	}
	return false
}

// Package recipe parses a kit's Dockerfile, and reads a v3 kit's into the model.
// It is apart from kitspec so that the library does not bring BuildKit with it.
package recipe

import (
	"github.com/cursorkit/cursorkit/internal/locate"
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

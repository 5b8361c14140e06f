package lint

import "github.com/cursorkit/cursorkit/kitspec"

// composition is the sandbox that the kit ends up in.
type composition struct {
	// composed is the kit merged with those in Input.With.
	composed *kitspec.Kit
	// unknownParent is set if the kit extends one that lint was not given.
	unknownParent bool
}

func compose(in Input) composition {
	return composition{composed: in.Kit, unknownParent: in.Kit.Extends.Value != ""}
}

var compositionRules = []*Rule{&agentName}

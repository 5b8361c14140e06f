package lint

import (
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/words"
)

var lockTarget = Rule{
	ID: "lock-target", Severity: Warning, needs: beforeV3, run: checkLockTargets,
	Summary: "An entry of locked names no field",
	Reason:  "sbx checks only how the entry is spelled, so a wrong path locks nothing.",
	Bad:     "locked: [sandbox.imgae]",
	Good:    "locked: [sandbox.image]",
}

// lockable gives the fields below each mapping that a lock can walk through.
func lockable(parent string) (fields string, isFreeForm bool) {
	switch parent {
	case "":
		return "schemaVersion kind name version displayName description sourceURL licenses locked security extends mixins requires " +
			"args sandbox agentInstructions permissions environment credentials setup ports volumes", false
	case "sandbox.":
		return "image build entrypoint command resources", false
	case "sandbox.build.":
		return "context dockerfile target args platforms", false
	case "sandbox.command.":
		return "default interactive", false
	case "sandbox.resources.":
		return "cpu memory gpu", false
	case "security.":
		return "privileged", false
	case "requires.":
		return "agent", false
	case "agentInstructions.":
		return "filename content", false
	case "permissions.":
		return "network", false
	case "permissions.network.":
		return "allow deny", false
	case "environment.":
		return "variables", false
	case "setup.":
		return "install startup files", false
	}
	return "", slices.Contains([]string{"args.", "environment.variables.", "sandbox.build.args.", "credentials."}, parent)
}

func checkLockTargets(p *pass) {
	for _, lock := range p.kit.Locked {
		if !p.isV2Spec() || !isFinal(lock) {
			continue
		}
		parent := ""
		for key := range strings.SplitSeq(lock.Value, ".") {
			list, isFreeForm := lockable(parent)
			if isFreeForm {
				break
			}
			if fields := strings.Fields(list); !slices.Contains(fields, key) {
				p.report(lock.Within(len(parent), len(parent)+len(key)), words.Suggest(key, fields), "%s is no field of a v2 spec, so it locks nothing", words.Quote(lock.Value))
				break
			}
			parent += key + "."
		}
	}
}

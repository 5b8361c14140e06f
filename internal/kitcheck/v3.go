package kitcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/lint"
)

// byGrammar keeps the companions that can share a sandbox with the kit, and reports the others.
func byGrammar(src *source.Source, kit *kitspec.Kit, companions []*kitspec.Kit) (fitting []*kitspec.Kit, mixed []lint.Finding) {
	for _, other := range companions {
		if (other.V3 == nil) == (kit.V3 == nil) {
			fitting = append(fitting, other)
		} else if kit.Kind.IsSet() {
			mixed = append(mixed, lint.Finding{
				Kit: src.Label, Span: startOf(kit.Path), Rule: string(kitspec.CodeBaseAgent), Severity: lint.Error,
				Message: fmt.Sprintf("this v%s kit cannot share a sandbox with %s, which is v%s", kit.SchemaVersion.Value, other.Path, other.SchemaVersion.Value),
				Help:    `A sandbox is all v3, or has no v3 kit. Move the older kit with "cursorkit migrate --to 3".`,
			})
		}
	}
	return fitting, mixed
}

// isAboutTheBuild picks the findings that mean nothing for a published kit,
// whose recipe only restates its config and whose build arguments are spent.
func isAboutTheBuild(f lint.Finding) bool {
	return strings.HasPrefix(f.Rule, "dockerfile-") || f.Rule == "unused-arg"
}

// CheckPolicy fails if a kit's Network is not all that it says about hosts.
func CheckPolicy(kit *kitspec.Kit) error {
	if kit.V3 == nil {
		return nil
	}
	if len(kit.V3.Kits) > 0 {
		return fmt.Errorf("%s is a set, whose hosts are in its members; name a member, or the published set", kit.Path)
	}
	if i := slices.IndexFunc(kit.V3.Capabilities, func(c kitspec.Capability) bool {
		return strings.HasPrefix(c.Type.Value, "com.docker.sandbox/network-policy@") && !c.Known
	}); i >= 0 {
		return fmt.Errorf("%s has its hosts in %s, which cursorkit does not read", kit.Path, kit.V3.Capabilities[i].Type.Value)
	}
	return nil
}

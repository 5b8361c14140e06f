package lint

import (
	"strings"

	"github.com/cursorkit/cursorkit/internal/locate"
	"github.com/cursorkit/cursorkit/internal/yamltext"
	"github.com/cursorkit/cursorkit/kitspec"
)

var grammarRules = []*Rule{
	&ignoredField, &skipIfEnv, &ignoredYAML, &skippedFile, &lockTarget, &unusedArg, &duplicateEntry, &sizeInBytes, &unsizedVolume,
	&kitVersion, &sourceURL, &licenseID, &kitMetadata, &setupUser, &launchCommand, &extendsTarget,
	&directoryName, &builtinName, &sbxVersion,
}

func (p *pass) isV2Spec() bool { return p.kit.SchemaVersion.Value == "2" }

func (p *pass) isV3() bool { return p.kit.V3 != nil }

// isV1Spec is also true for a version that is not known.
func (p *pass) isV1Spec() bool { return !p.isV2Spec() && !p.isV3() }

func (p *pass) isMixinKit() bool { return p.kit.Kind.Value == kitspec.KindMixin }

// isFinal reports whether there is a value to judge.
func isFinal(t kitspec.Text) bool { return t.Value != "" && !isOpenEnded(t) }

// isOpenEnded reports whether part of a value is known only when the sandbox is created.
func isOpenEnded(t kitspec.Text) bool {
	return t.IsPending() || strings.Contains(t.Value, "${{") && strings.Contains(t.Value, "kit.env.")
}

func locOf(n *yamltext.Node) kitspec.Loc { return kitspec.Loc(n.Ref()) }

// mayRewrite reports whether a fix may touch a value: it is in a v2 or v3 spec, and
// its text is neither shared with another place nor made from an argument.
func (p *pass) mayRewrite(n *yamltext.Node) bool {
	if p.isV1Spec() || n == nil || n.Aliased || n.Doc() != locate.Node(p.kit.Loc).Doc() {
		return false
	}
	written := n.Doc().Text[n.Range().Start:n.Range().End]
	return !strings.Contains(written, "${{") && !strings.HasPrefix(written, "&")
}

func (p *pass) removal(n *yamltext.Node) []yamltext.Edit {
	if !p.mayRewrite(n) {
		return nil
	}
	return n.Remove()
}

func (p *pass) replacement(t kitspec.Text, value string) []yamltext.Edit {
	if !p.mayRewrite(locate.Node(t.Loc)) {
		return nil
	}
	return []yamltext.Edit{locate.Node(t.Loc).Replace(value)}
}

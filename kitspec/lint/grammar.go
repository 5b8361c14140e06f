package lint

import (
	"strings"

	"github.com/cursorkit/cursorkit/internal/yamltext"
	"github.com/cursorkit/cursorkit/kitspec"
)

var grammarRules = []*Rule{
	&ignoredField, &skipIfEnv, &ignoredYAML, &skippedFile, &lockTarget, &unusedArg, &duplicateEntry, &sizeInBytes, &unsizedVolume,
	&kitVersion, &sourceURL, &licenseID, &kitMetadata, &setupUser, &launchCommand, &extendsTarget,
	&directoryName, &builtinName, &sbxVersion,
}

func (p *pass) isV2Spec() bool { return p.kit.SchemaVersion.Value == "2" }

func (p *pass) isMixinKit() bool { return p.kit.Kind.Value == kitspec.KindMixin }

// isFinal reports whether there is a value to judge.
func isFinal(t kitspec.Text) bool { return t.Value != "" && !t.IsPending() }

func locOf(n *yamltext.Node) kitspec.Loc { return kitspec.Loc(n.Ref()) }

// mayRewrite reports whether a fix may touch a value: it is v2, and its text is
// neither shared with another place nor made from an argument.
func (p *pass) mayRewrite(n *yamltext.Node) bool {
	if !p.isV2Spec() || n == nil || n.Aliased {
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
	if !p.mayRewrite(node(t.Loc)) {
		return nil
	}
	return []yamltext.Edit{node(t.Loc).Replace(value)}
}

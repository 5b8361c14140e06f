package lint

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cursorkit/cursorkit/internal/fetch"
	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/kitspec"
)

var networkNearMiss = Rule{
	ID: "network-near-miss", Severity: Warning, needs: wholeSpec, run: checkNearMisses,
	Summary: "The allow list just misses a host that the kit is set to use",
	Reason: `"*." stands for exactly one label and does not cover the domain itself, and an entry with a port matches no other. ` +
		"This looks at the URLs in variables and in the launch command.",
	Bad:  allowExample + "[\"*.example.com\"]\nenvironment:\n  variables:\n    API_URL: https://eu.api.example.com",
	Good: allowExample + "[\"*.api.example.com\"]\nenvironment:\n  variables:\n    API_URL: https://eu.api.example.com",
}

func checkNearMisses(p *pass) {
	near := p.nearMisses()
	check := func(text kitspec.Text) {
		start := strings.Index(text.Value, "://")
		if start < 0 || text.IsPending() {
			return
		}
		start = strings.LastIndexAny(text.Value[:start], "= ") + 1
		a, ok := fetch.ParseURL(text.Value[start:])
		if !ok || p.blocked(a.Host, a.Port) != "not allowed" {
			return
		}
		if help := near(a.Host, a.Port); help != "" {
			p.report(text.Span(), help, "%s is not allowed", a.Host).fixUnsafe(p.allowEdits(a.Host)...)
		}
	}
	for _, v := range p.kit.Environment.Variables {
		check(v.Text)
	}
	for _, args := range [][]kitspec.Text{p.kit.Sandbox.Entrypoint, p.kit.Sandbox.Command, p.kit.Sandbox.Interactive} {
		for _, arg := range args {
			check(arg)
		}
	}
}

// nearMisses returns a function that explains the entry which was probably
// meant to allow a blocked target, or gives "" if there is none.
func (p *pass) nearMisses() func(host string, port int) string {
	var byHost map[string]kitspec.Text
	return func(host string, port int) string {
		if byHost == nil {
			byHost = map[string]kitspec.Text{}
			for entry, pattern := range liveEntries(p.composed.Network.Allow) {
				byHost[pattern.Host()] = entry
			}
		}
		explain := func(listed, format string, args ...any) string {
			entry, ok := byHost[listed]
			if !ok {
				return ""
			}
			return words.Quote(entry.Value) + " " + p.entryPlace(entry) + " " + fmt.Sprintf(format, args...)
		}
		_, parent, _ := strings.Cut(host, ".")
		const otherPort = "covers only its own port, and this connection is to port %d."
		const apex = "does not cover the domain itself. Add %s."
		help := cmp.Or(explain(host, otherPort, port), explain("*."+parent, otherPort, port), explain("*."+host, apex, host), explain("**."+host, apex, host))
		for domain := parent; help == "" && domain != ""; _, domain, _ = strings.Cut(domain, ".") {
			help = cmp.Or(explain("**."+domain, otherPort, port), explain("*."+domain, `covers exactly one label. Add %s or "*.%s".`, host, parent))
		}
		return help
	}
}

package lint

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cursorkit/cursorkit/internal/yamltext"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/netpolicy"
)

var networkRules = []*Rule{
	&networkEntry, &networkDuplicate, &networkDenied, &networkCovered, &networkUnused, &networkOpen,
	&networkPort, &networkNearMiss, &setupHost, &aptSources,
}

const httpPort, httpsPort = 80, 443

// networkFacts is what the network rules share.
type networkFacts struct {
	allow, deny       entryList
	allowsUnknownHost bool
	// traffic is worked out when pass.traffic is first called.
	traffic []traffic
	traced  bool
}

func readNetworkFacts(p *pass) networkFacts {
	return networkFacts{
		allow: parseEntries(p.kit.Network.Allow), deny: parseEntries(p.kit.Network.Deny),
		allowsUnknownHost: slices.ContainsFunc(p.composed.Network.Allow, kitspec.Text.IsPending),
	}
}

// blocked returns "not allowed" or "denied" for a target that the kit's policy
// stops, and "" otherwise.
func (p *pass) blocked(host string, port int) string {
	return p.refusal(p.policy.Decide(netpolicy.Target{Host: host, Port: port}))
}

func (p *pass) refusal(decision netpolicy.Decision) string {
	switch {
	case decision.Verdict == netpolicy.Denied:
		return "denied"
	case decision.Verdict == netpolicy.Allowed, p.unknownParent, p.network.allowsUnknownHost:
		return ""
	}
	return "not allowed"
}

// allowList is where to point at for an entry that is missing.
func (p *pass) allowList() kitspec.Span {
	if allow := p.kit.Network.Allow; len(allow) > 0 && node(allow[0].Loc).Parent.Key != nil {
		return kitspec.Loc(node(allow[0].Loc).Parent.Ref()).Key()
	}
	return p.kit.Network.Head()
}

// allowsOnSomePort reports whether an entry names the host, whatever its port.
// A pinned port is then the fault, and network-port reports it.
func (p *pass) allowsOnSomePort(host string) bool {
	return slices.ContainsFunc(p.network.allow.patterns, func(pattern netpolicy.Pattern) bool { return pattern.Host() == host })
}

// allowEdits returns the edits that add hosts to the allow list, for fixUnsafe.
func (p *pass) allowEdits(hosts ...string) []yamltext.Edit {
	if p.kit.SchemaVersion.Value != "2" || !p.isWhole {
		return nil
	}
	items := make([]string, len(hosts))
	for i, host := range hosts {
		items[i] = yamltext.Quote(host)
	}
	return node(p.kit.Loc).Append([]string{"permissions", "network", "allow"}, items...)
}

// editableEntry returns an entry's YAML if a fix may change it, and nil otherwise.
func (p *pass) editableEntry(entry kitspec.Text) *yamltext.Node {
	n := node(entry.Loc)
	if p.kit.SchemaVersion.Value != "2" || n == nil || n.Shared() || entryHasArgument(n) {
		return nil
	}
	return n
}

func entryHasArgument(n *yamltext.Node) bool {
	if n == nil {
		return false
	}
	r := n.Range()
	return strings.Contains(n.Doc().Text[r.Start:r.End], "${{")
}

func (p *pass) removeEntry(entry kitspec.Text) []yamltext.Edit {
	return p.editableEntry(entry).Remove()
}

func (p *pass) replaceEntry(entry kitspec.Text, value string) []yamltext.Edit {
	if n := p.editableEntry(entry); n != nil && value != "" {
		return []yamltext.Edit{n.Replace(value)}
	}
	return nil
}

// An entryList is an allow or a deny list, parsed. A dead entry has the zero pattern.
type entryList struct {
	entries  []kitspec.Text
	patterns []netpolicy.Pattern
}

func parseEntries(entries []kitspec.Text) entryList {
	l := entryList{entries, make([]netpolicy.Pattern, len(entries))}
	for i, entry := range entries {
		l.patterns[i], _ = netpolicy.Parse(entry.Value)
	}
	return l
}

// live yields the entries that can match something.
func (l entryList) live(yield func(kitspec.Text, netpolicy.Pattern) bool) {
	for i, pattern := range l.patterns {
		if pattern != (netpolicy.Pattern{}) && !yield(l.entries[i], pattern) {
			return
		}
	}
}

// allowExample starts an example with an allow list.
const allowExample = "permissions:\n  network:\n    allow: "

// entryPlace says where an entry is, which may be in another kit.
func (p *pass) entryPlace(entry kitspec.Text) string {
	at := entry.Span()
	if at.File != p.kit.Path {
		return "at " + at.String()
	}
	return "on line " + strconv.Itoa(at.Start.Line)
}

package lint

import (
	"slices"

	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/netpolicy"
)

var networkRules = []*Rule{&networkPort, &aptSources}

const httpsPort = 443

// blocked returns "not allowed" or "denied" for a target that the kit's policy
// stops, and "" otherwise.
func (p *pass) blocked(host string, port int) string {
	return p.refusal(p.policy.Decide(netpolicy.Target{Host: host, Port: port}))
}

func (p *pass) refusal(decision netpolicy.Decision) string {
	switch {
	case decision.Verdict == netpolicy.Denied:
		return "denied"
	case decision.Verdict == netpolicy.Allowed, p.unknownParent,
		slices.ContainsFunc(p.composed.Network.Allow, kitspec.Text.IsPending):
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
	return slices.ContainsFunc(p.kit.Network.Allow, func(entry kitspec.Text) bool {
		pattern, _ := netpolicy.Parse(entry.Value)
		return pattern.Host() == host
	})
}

package netpolicy

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
)

// A Target is the far end of a connection.
type Target struct {
	// Host is a name or an IP address.
	Host string
	Port int
	// Addr is what Host resolved to, if that is known. CIDR entries match it.
	Addr netip.Addr
}

// ParseTarget reads HOST or HOST:PORT. The port defaults to 443.
func ParseTarget(text string) (Target, error) {
	p, err := parse(text)
	if err == nil && p.form != exact {
		err = ErrHost
	}
	if err != nil {
		return Target{}, fmt.Errorf("%q is not a single HOST or HOST:PORT: %w", text, err)
	}
	return Target{Host: p.name, Port: cmp.Or(p.port, 443)}, nil
}

func (t Target) String() string { return joinPort(t.Host, t.Port) }

// A Verdict is what a policy says about a target.
type Verdict int

// The verdicts. What happens to an unlisted target is up to the host's own
// policy; under deny-all it is blocked.
const (
	Unlisted Verdict = iota
	Allowed
	Denied
)

func (v Verdict) String() string {
	switch v {
	case Allowed:
		return "allowed"
	case Denied:
		return "denied"
	}
	return "unlisted"
}

// A Decision is a verdict and the entry that gave it.
type Decision struct {
	Verdict Verdict
	// Index is the entry's place in the allow or the deny list, as the verdict
	// says, and -1 for an unlisted target.
	Index int
}

// A Policy is an allow list and a deny list. It is safe for concurrent use.
type Policy struct{ allow, deny list }

// New returns a policy. Zero patterns keep their place and match nothing.
func New(allow, deny []Pattern) *Policy {
	return &Policy{newList(allow), newList(deny)}
}

// Decide applies the rules of sbx. Deny beats allow. Entries that name hosts
// are final; CIDR entries count only when none of those matches. Of several
// matching entries, the decision names the most specific.
func (p *Policy) Decide(t Target) Decision {
	return p.decide(canonical(t.Host), func(entry Pattern) bool { return entry.Matches(t) })
}

// DecideAll is Decide for every target that q matches at once: it looks for a
// single entry that covers q.
func (p *Policy) DecideAll(q Pattern) Decision {
	return p.decide(q.name, func(entry Pattern) bool { return entry.Covers(q) })
}

func (p *Policy) decide(name string, applies func(Pattern) bool) Decision {
	if i := p.deny.findByName(name, applies); i >= 0 {
		return Decision{Denied, i}
	}
	if i := p.allow.findByName(name, applies); i >= 0 {
		return Decision{Allowed, i}
	}
	if i := p.deny.find(p.deny.ranges, applies); i >= 0 {
		return Decision{Denied, i}
	}
	if i := p.allow.find(p.allow.ranges, applies); i >= 0 {
		return Decision{Allowed, i}
	}
	return Decision{Unlisted, -1}
}

// list indexes entries by name, so a decision costs a lookup per label
// however long the list is.
type list struct {
	patterns []Pattern
	byName   map[string][]int
	unnamed  []int
	ranges   []int
}

func newList(patterns []Pattern) list {
	l := list{patterns: patterns, byName: make(map[string][]int, len(patterns))}
	seen := make(map[Pattern]bool, len(patterns))
	for i, p := range patterns {
		switch {
		case p.form == nothing || seen[p]:
		case p.form == addresses:
			l.ranges = append(l.ranges, i)
		case p.form == glob || p.form == everything:
			l.unnamed = append(l.unnamed, i)
		default:
			l.byName[p.name] = append(l.byName[p.name], i)
		}
		seen[p] = true
	}
	return l
}

func (l list) findByName(name string, applies func(Pattern) bool) int {
	for more := true; more; _, name, more = strings.Cut(name, ".") {
		if i := l.find(l.byName[name], applies); i >= 0 {
			return i
		}
	}
	return l.find(l.unnamed, applies)
}

func (l list) find(candidates []int, applies func(Pattern) bool) int {
	for _, i := range candidates {
		if applies(l.patterns[i]) {
			return i
		}
	}
	return -1
}

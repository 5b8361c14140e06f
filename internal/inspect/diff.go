package inspect

import (
	"slices"
	"strconv"

	"github.com/cursorkit/cursorkit/kitspec/netpolicy"
)

// A Change is one difference between two kits.
type Change struct {
	// Kind is "added", "removed" or "changed".
	Kind string `json:"kind"`
	// Area is a part of the kit, such as "allow", and Subject a thing in it.
	Area    string `json:"area"`
	Subject string `json:"subject"`
	Before  string `json:"before,omitempty"`
	After   string `json:"after,omitempty"`
	// Widens marks a gain in hosts, credentials or privilege.
	Widens bool `json:"widens"`
}

// The kinds of change.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// Diff compares two kits by what they do. Spelling, comments and the order of
// hosts make no difference.
func Diff(before, after *Summary) []Change {
	old := number(before.facts())
	remaining := make(map[factID]fact, len(old))
	for _, f := range old {
		remaining[f.factID] = f
	}
	j := newJudge(before, after)
	changes := []Change{}
	for _, f := range number(after.facts()) {
		was, existed := remaining[f.factID]
		delete(remaining, f.factID)
		switch {
		case !existed:
			changes = append(changes, Change{Added, f.area, f.subject, "", f.value, j.gains(f)})
		case was.value != f.value || was.digest != f.digest:
			changes = append(changes, Change{Changed, f.area, f.subject, was.value, f.value, f.area == areaExtends || f.grants && !was.grants})
		}
	}
	for _, f := range old {
		if _, gone := remaining[f.factID]; gone {
			changes = append(changes, Change{Removed, f.area, f.subject, f.value, "", f.area == areaDeny && j.lifts(f.subject)})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return slices.Index(areas(), a.Area) - slices.Index(areas(), b.Area) })
	return changes
}

// number tells apart facts that have one subject. Hosts are a set, so a
// repeated one is dropped.
func number(facts []fact) []fact {
	seen := make(map[factID]int, len(facts))
	var numbered []fact
	for _, f := range facts {
		seen[f.factID]++
		if count := seen[f.factID]; count > 1 {
			if f.area == areaAllow || f.area == areaDeny {
				continue
			}
			f.subject += " (" + strconv.Itoa(count) + ")"
		}
		numbered = append(numbered, f)
	}
	return numbered
}

// A judge decides whether a change gives the kit something that it lacked.
type judge struct {
	before, after *netpolicy.Policy
	gainsRootStep bool
}

func newJudge(before, after *Summary) judge {
	return judge{before.Network.policy(), after.Network.policy(), after.rootSteps() > before.rootSteps()}
}

func (n Network) policy() *netpolicy.Policy {
	parse := func(entry string) netpolicy.Pattern {
		pattern, _ := netpolicy.Parse(entry)
		return pattern
	}
	return netpolicy.New(each(n.Allow, parse), each(n.Deny, parse))
}

func (s *Summary) rootSteps() int {
	return len(slices.DeleteFunc(slices.Concat(s.Install, s.Startup), func(step Step) bool { return !step.Root }))
}

func (j judge) gains(f fact) bool {
	switch f.area {
	case areaAllow:
		pattern, err := netpolicy.Parse(f.subject)
		if err != nil {
			return isPending(f.subject)
		}
		return j.before.DecideAll(pattern).Verdict != netpolicy.Allowed && j.after.DecideAll(pattern).Verdict != netpolicy.Denied
	case areaInstall, areaStartup:
		// A root step that is reworded or replaced gains nothing.
		return f.grants && j.gainsRootStep
	}
	return f.grants
}

// lifts reports whether dropping a deny entry lets anything through. It also
// held against the host's own policy, so no allow entry is needed for that.
func (j judge) lifts(entry string) bool {
	pattern, err := netpolicy.Parse(entry)
	if err != nil {
		return isPending(entry)
	}
	return j.after.DecideAll(pattern).Verdict != netpolicy.Denied
}

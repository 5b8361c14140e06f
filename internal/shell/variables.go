package shell

// variables keeps a log of assignments, so that leaving a branch or a subshell
// costs only as much as was assigned in it.
type variables struct {
	inherited Environment
	values    map[string]Word
	log       []assignment
}

type assignment struct {
	name   string
	before Word
	wasSet bool
}

// get returns Unknown for a variable that nothing is known to set.
func (v *variables) get(name string) (value Word, set bool) {
	if value, set = v.values[name]; set {
		return value, true
	}
	if v.inherited != nil {
		if text, known := v.inherited(name); known {
			return Word{Text: text}, true
		}
	}
	return Word{Text: Unknown}, false
}

func (v *variables) set(name string, value Word) {
	if v.values == nil {
		v.values = map[string]Word{}
	}
	before, wasSet := v.get(name)
	v.log = append(v.log, assignment{name, before, wasSet})
	v.values[name] = value
}

func (v *variables) mark() int { return len(v.log) }

// restore undoes the assignments since mark.
func (v *variables) restore(mark int) {
	for i := len(v.log) - 1; i >= mark; i-- {
		if a := v.log[i]; a.wasSet {
			v.values[a.name] = a.before
		} else {
			delete(v.values, a.name)
		}
	}
	v.log = v.log[:mark]
}

// blur cuts each variable assigned since mark down to what its values before
// and after have in common. A variable that had none keeps the new one: a
// script that goes on to use it took that branch.
func (v *variables) blur(mark int) {
	if len(v.log) == mark {
		return
	}
	kept := v.log[:mark]
	seen := map[string]bool{}
	for _, a := range v.log[mark:] {
		if seen[a.name] {
			continue
		}
		seen[a.name] = true
		kept = append(kept, a)
		if now := v.values[a.name]; a.wasSet && now.Text != a.before.Text {
			now.Text = commonPrefix(now.Text, a.before.Text) + Unknown
			v.values[a.name] = now
		}
	}
	v.log = kept
}

func commonPrefix(a, b string) string {
	end := 0
	for i, r := range a {
		if next := i + len(string(r)); next > len(a) || next > len(b) || a[i:next] != b[i:next] {
			break
		}
		end = i + len(string(r))
	}
	return a[:end]
}

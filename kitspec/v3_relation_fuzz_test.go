package kitspec

import (
	"testing"
)

func FuzzRelation(f *testing.F) {
	for _, seed := range []string{"node@1.2", "com.example/a >=1, <2", "a^1", "deb/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		for _, parse := range []func(string) (relation, error){parseProvided, parseRequired} {
			if r, err := parse(entry); err == nil {
				if _, err := parseName(r.name); err != nil {
					t.Errorf("%q has the name %q: %v", entry, r.name, err)
				}
			}
		}
	})
}

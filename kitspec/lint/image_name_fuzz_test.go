package lint

import (
	"strings"
	"testing"
)

func FuzzImageName(f *testing.F) {
	for _, seed := range []string{"docker.io/library/a:1", "[::1]:5000/a/b", "a@sha256:0", "https://a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, ref string) {
		if n, err := parseImageName(ref); err == nil && (n.repository == "" || !strings.HasSuffix(ref, n.digest) || !strings.Contains(ref, n.tag)) {
			t.Errorf("%q reads as %+v", ref, n)
		}
	})
}

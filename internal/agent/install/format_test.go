package install

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The file is as version 1 has it. Never regenerate it: add a directory for a new version.
func TestVersion1Opens(t *testing.T) {
	want := record{
		Version: 1, Current: map[string]string{"linux-x64": "2026.11.22-e9042b2"},
		SHA256: map[string]string{"2026.11.22-e9042b2-linux-x64": strings.Repeat("ab", 32)},
	}
	got, err := readRecord("testdata/v1")
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

package image

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/cursorkit/cursorkit/internal/testrig"
)

func TestUnusedArgs(t *testing.T) {
	var said []string
	noteUnusedArgs(Request{
		Dockerfile: testrig.WriteFile(t, filepath.Join(t.TempDir(), "Dockerfile"), "ARG BASE\r\nFROM $BASE\r\nARG A=1 \\\n  VERSION=2"),
		BuildArgs:  map[string]string{"BASE": "", "VERSION": "", "VERSON": "", "https_proxy": "", "BUILDKIT_SYNTAX": ""},
		Progress:   func(line string) { said = append(said, line) },
	})
	if want := []string{`warning: the Dockerfile has no ARG "VERSON". Did you mean "VERSION"?`}; !slices.Equal(said, want) {
		t.Errorf("got %q, want %q", said, want)
	}
}

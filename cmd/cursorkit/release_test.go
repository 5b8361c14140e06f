package main

import (
	"os"
	"testing"

	"github.com/cursorkit/cursorkit/internal/testrig"
)

func TestAPathIsNoReference(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("kits", 0o755); err != nil {
		t.Fatal(err)
	}
	testrig.WriteFile(t, "acme", "")
	for ref, want := range map[string]bool{
		"dist": false, "dist:v1": false, "kits/cursor": false, "./kits": false,
		"acme/cursor": true, "kits/cursor:v1": true, "docker.io/kits/cursor": true, "oci:kits:cursor": true,
	} {
		if err := checkRefArg(ref); (err == nil) != want {
			t.Errorf("%s gives %v", ref, err)
		}
	}
}

package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPackedKitCanOnlyBePreviewed(t *testing.T) {
	var packed, out bytes.Buffer
	archive, name := zip.NewWriter(&packed), filepath.Join(t.TempDir(), "heron.zip")
	spec, err := archive.Create("spec.yaml")
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.WriteString(spec, "schemaVersion: \"1\"\nkind: mixin\nname: heron\n")
	if err := errors.Join(err, archive.Close(), os.WriteFile(name, packed.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
	if err := newApp(&out, &out).Run([]string{"cursorkit", "migrate", name}); err == nil || !strings.Contains(out.String(), "preview with --diff") {
		t.Errorf("%v: %s", err, &out)
	}
	if err := newApp(&out, &out).Run([]string{"cursorkit", "migrate", "--diff", name}); err != nil || !strings.Contains(out.String(), `+schemaVersion: "2"`) {
		t.Errorf("%v: %s", err, &out)
	}
}

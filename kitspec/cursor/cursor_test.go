package cursor

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/cursorkit/cursorkit/internal/testrig"
	"github.com/cursorkit/cursorkit/internal/testrig/seeded"
	"github.com/cursorkit/cursorkit/kitspec"
)

func TestSlugs(t *testing.T) {
	data, err := os.ReadFile("testdata/slugs.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		if path, want, _ := strings.Cut(strings.TrimSpace(row), "\t"); Slug(path) != want {
			t.Errorf("Slug(%q) = %q, want %q", path, Slug(path), want)
		}
	}
}

func TestIsKit(t *testing.T) {
	for spec, want := range map[string]bool{
		"kind: sandbox\nname: cursor": true,
		"kind: mixin\nname: cursor":   false,
		"kind: sandbox\nname: mine\nsandbox: {entrypoint: [/usr/bin/cursor-agent]}":                   true,
		"kind: sandbox\nname: mine\nsandbox: {entrypoint: [sh, -c, 'exec cursor-agent --yolo']}":      true,
		"kind: sandbox\nname: mine\nsandbox: {entrypoint: [agent]}":                                   false,
		"kind: sandbox\nname: mine\nsandbox: {entrypoint: [agent]}\ncredentials: [{service: cursor}]": true,
	} {
		kit, err := kitspec.Load(fstest.MapFS{"spec.yaml": {Data: []byte("schemaVersion: 2\n" + spec)}}, kitspec.Options{})
		if err != nil || IsKit(kit) != want {
			t.Errorf("%q: want %v (%v)", spec, want, err)
		}
	}
}

// runTrustStep runs the Cursor kit's own trust step with home for /home/agent.
func runTrustStep(t rapid.TB, shell []string, home string, env ...string) (stderr string) {
	kit, err := kitspec.Load(os.DirFS("../../kits/cursor"), kitspec.Options{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	script := strings.ReplaceAll(kit.Setup.Install[1].Script.Value, "/home/agent", "$HOME")
	cmd := exec.Command(shell[0], append(shell[1:], "-c", script)...)
	var output bytes.Buffer
	cmd.Env, cmd.Stderr = append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}, env...), &output
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v: %s", err, &output)
	}
	return output.String()
}

func TestTheKitsTrustStepAgreesWithSlug(t *testing.T) {
	awkward := rapid.SampledFrom([]string{
		"/", "a", "Z", "7", " ", "'", `"`, `\`, `\n`, `\c`, ".", "..", "\n", "\t", "\x01", "\x7f", "é", "项目", "😀", "_", "-", "--", "%s", "%", "*", "$HOME", "`id`", "\u2028",
	})
	for _, shell := range [][]string{{"sh"}, {"bash", "--posix"}, {"busybox", "sh"}} {
		t.Run(shell[0], func(t *testing.T) {
			t.Parallel()
			testrig.Need(t, shell[0], "od", "sed", "tr")
			homes := t.TempDir()
			seeded.Check(t, func(t *rapid.T) {
				workspace := "/" + strings.Join(rapid.SliceOfN(awkward, 0, 12).Draw(t, "path"), "")
				home := filepath.Join(homes, "home")
				defer os.RemoveAll(home)
				stderr := runTrustStep(t, shell, home, "WORKSPACE_DIR="+workspace)
				if Slug(workspace) == "" {
					if _, err := os.Stat(home); err == nil || stderr == "" {
						t.Fatalf("with an empty slug it wrote something, or said nothing: %q", stderr)
					}
					return
				}
				data, err := os.ReadFile(filepath.Join(home, ".cursor/projects", Slug(workspace), MarkerName))
				var marker markerJSON
				if err != nil || json.Unmarshal(data, &marker) != nil || marker.WorkspacePath != workspace {
					t.Fatalf("marker %q, %v", data, err)
				}
				if _, err := time.Parse("2006-01-02T15:04:05.000Z", marker.TrustedAt); err != nil {
					t.Fatalf("%v", err)
				}
			})
		})
	}
}

func TestTheKitsTrustStepKeepsAMarkerAndNeedsNoWorkspace(t *testing.T) {
	testrig.Need(t, "sh")
	home := t.TempDir()
	if stderr := runTrustStep(t, []string{"sh"}, home); !strings.Contains(stderr, "no workspace") {
		t.Errorf("the notice is %q", stderr)
	}
	dataDir := filepath.Join(home, ".cursor")
	if _, written, err := Trust(dataDir, "/a.b", time.Now()); !written || err != nil {
		t.Fatal(written, err)
	}
	runTrustStep(t, []string{"sh"}, home, "WORKSPACE_DIR=/a/b")
	if marker, err := ReadMarker(dataDir, "/a/b"); err != nil || marker.Workspace != "/a.b" {
		t.Errorf("%+v, %v", marker, err)
	}
}

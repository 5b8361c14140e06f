package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/cursorkit/cursorkit/internal/testrig"
)

func TestDemo(t *testing.T) {
	testrig.Need(t, "make", "mkdir")
	if err := build(); err != nil {
		t.Fatal(err)
	}
	dist := t.TempDir()
	testrig.Run(t, testrig.NoEngines(t), "make", "-C", root, "demo", "BIN="+filepath.Join(binDir, "cursorkit"), "DIST="+dist)

	index, err := os.ReadFile(filepath.Join(dist, "index.json"))
	if err != nil {
		t.Fatal(err)
	}
	wantContains(t, string(index), `"hello-image:latest"`, `"hello-kit:latest"`)
	mustCursorkit(t, nil, "validate", filepath.Join(dist, "cursor.zip"), "oci:"+dist+":hello-kit:latest")

	const greeting = "hello from linux/" + runtime.GOARCH + ", as uid 1000\n"
	t.Run("the published image runs", func(t *testing.T) {
		testrig.Need(t, "podman", "skopeo")
		env := testrig.Containers(t)
		testrig.Run(t, env, "skopeo", "copy", "oci:"+dist+":hello-image:latest", "containers-storage:localhost/hello")
		if got := runImage(t, env, "localhost/hello", "/usr/local/bin/hello"); got != greeting {
			t.Errorf("got %q, want %q", got, greeting)
		}
	})
	t.Run("build --load hands it to Docker", func(t *testing.T) {
		env := append(testrig.NoEngines(t), "DOCKER_HOST="+testrig.StartDocker(t))
		mustCursorkit(t, env, "build", "examples/hello", "-t", "hello", "--load")
		if got := testrig.Run(t, env, "docker", "run", "--rm", "--pull=never", "--network=none", "hello"); got != greeting {
			t.Errorf("got %q, want %q", got, greeting)
		}
	})
}

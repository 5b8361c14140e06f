//go:build linux

package bench

import (
	"os/exec"
	"testing"

	"github.com/cursorkit/cursorkit/internal/testrig"
)

// BenchmarkExecStartUp compares what exec adds to a command with what bubblewrap alone adds.
func BenchmarkExecStartUp(b *testing.B) {
	testrig.Need(b, "bwrap", "git")
	cursorkit, workspace := build(b, "../cmd/cursorkit"), b.TempDir()
	testrig.WriteFile(b, workspace+"/README.md", "")
	testrig.Commit(b, workspace)
	b.Setenv("HOME", b.TempDir())
	b.Chdir(workspace)
	// measure lets exit 1 pass, which here would be timing a refusal.
	if out, err := exec.Command(cursorkit, "exec", "--", "true").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	times := alternate(101,
		command(b, "true"),
		command(b, "bwrap", "--unshare-user", "--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true"),
		command(b, cursorkit, "exec", "--", "true"))
	bare := milliseconds(times[0])
	theirs, ours := milliseconds(times[1])-bare, milliseconds(times[2])-bare
	b.ReportMetric(theirs, "bwrap-ms")
	b.ReportMetric(ours, "exec-ms")
	target(b, "x-bwrap", ours/theirs, 3)
}

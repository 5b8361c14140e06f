// Command cursorkit lints, builds and publishes Docker Sandboxes kits.
package main

import (
	"context"
	"io"
	"os"
	"runtime/debug"

	"github.com/cursorkit/cursorkit/internal/report"
)

func main() {
	tuneCollector()
	os.Exit(run(watchSignals(), os.Args, os.Stdout, os.Stderr))
}

// tuneCollector trades some memory for time: little stays live, so by default
// the collector would run every few megabytes. The limit is soft, and only
// makes it work harder on large input.
func tuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(80 << 20)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	output := &report.Output{Writer: stdout}
	app := newApp(output, stderr)
	line := readCommandLine(app, args)
	err := app.RunContext(context.WithValue(ctx, lineKey{}, line), line.ordered)
	return conclude(ctx, stderr, line.command, err, output.Err())
}

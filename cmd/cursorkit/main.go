// Command cursorkit lints, builds and publishes Docker Sandboxes kits.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/cursorkit/cursorkit/internal/loop"
	"github.com/cursorkit/cursorkit/internal/report"
	"github.com/cursorkit/cursorkit/internal/secret"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args, os.Stdout, os.Stderr))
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
	app := newApp(stdout, stderr)
	app.Metadata["args"] = args
	err := app.RunContext(ctx, flagsFirst(app, args))
	if err == nil {
		return 0
	}
	exit, hasCode := errors.AsType[*exitError](err)
	// A code with no message is the status of a command that got the signal too.
	passedOn := hasCode && exit.message == "" && exit != errReported
	if ctx.Err() != nil && !passedOn {
		fmt.Fprintln(stderr, "cursorkit: interrupted")
		return exitInterrupted
	}
	if err.Error() != "" {
		fmt.Fprintln(stderr, "cursorkit:", report.CleanLines(secret.Mask(err.Error())))
	}
	if hasCode && exit.code == exitUsage && exit.message != "" && len(args) > 1 && args[1] == "loop" {
		return loop.Unusable.ExitCode() // its 2 means BLOCKED
	}
	if hasCode {
		return exit.code
	}
	return exitFailed
}

// An exitError ends the program with a code. Any other error exits 1.
type exitError struct {
	code    int
	message string
}

func (e *exitError) Error() string { return e.message }

// errReported fails a command that has already said why.
var errReported = &exitError{code: exitFailed}

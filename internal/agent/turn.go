package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cursorkit/cursorkit/internal/agent/runner"
)

// defaultGrace is the wait from SIGTERM to the kill.
const defaultGrace = 20 * time.Second

// linger is how long the agent may take to exit once it has sent its result,
// or a refusal.
const linger = 2 * time.Second

// A Runner starts the agent somewhere. Package runner makes them.
type Runner interface {
	Run(ctx context.Context, invocation runner.Invocation) (exitCode int, err error)
}

// A Turn is one run of the agent.
type Turn struct {
	// Args is the whole command line after the program. Under --output-format
	// text there are no events to judge by: stdout is the last message, and the
	// exit code and stderr give the verdict.
	Args    []string
	Prompt  string        // sent on stdin
	Env     []string      // KEY=VALUE, added to the agent's environment
	Timeout time.Duration // 0 is none
	Grace   time.Duration // from SIGTERM to the kill; 0 is defaultGrace
	OnEvent func(Event)   // called for one event at a time, and never after Run
}

var (
	errTimedOut = errors.New("timed out")
	errHung     = errors.New("outlived its result")
	errRefused  = errors.New("outlived its refusal")
)

// Run runs a turn to its end. An agent that fails is an Outcome, not an error.
// The error says that it could not be run or that ctx ended, and the Outcome
// then holds what had come so far.
func Run(ctx context.Context, r Runner, turn Turn) (Outcome, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if turn.Timeout > 0 {
		defer time.AfterFunc(turn.Timeout, func() { stop(errTimedOut) }).Stop()
	}
	w := newWatcher(running, stop, turn)
	exitCode, err := r.Run(running, runner.Invocation{
		Args: turn.Args, Env: turn.Env, Grace: cmp.Or(turn.Grace, defaultGrace),
		Stdin: strings.NewReader(turn.Prompt), Stdout: w.tap(w.stdout), Stderr: w.tap(&w.stderr),
	})
	cause := context.Cause(running)
	outcome := w.finish(exitCode, err == nil && cause == nil)
	switch {
	case ctx.Err() != nil:
		if !w.resultInTime {
			outcome.OK, outcome.Failure = false, &Failure{Kind: Other, Message: "the turn was interrupted"}
		}
		return outcome, context.Cause(ctx)
	case w.resultInTime:
		outcome.Hung = errors.Is(cause, errHung) || errors.Is(cause, errTimedOut)
	case errors.Is(cause, errTimedOut):
		outcome.OK, outcome.Failure = false, timedOut(turn.Timeout, outcome.Failure)
	case errors.Is(cause, errRefused): // the refusal is the verdict
	case errors.Is(cause, ErrLineTooLong):
		outcome.OK, outcome.Failure = false, &Failure{Other, cause.Error(), "Have it send large output to a file."}
	case err != nil:
		outcome.OK, outcome.Failure = false, &Failure{Kind: Other, Message: err.Error()}
		return outcome, err
	}
	return outcome, nil
}

func timedOut(limit time.Duration, seen *Failure) *Failure {
	failure := &Failure{Timeout, fmt.Sprintf("the agent timed out after %s", limit), "Allow it more time, or ask for less in one turn."}
	if seen != nil && seen.Kind != Other {
		failure.Message += "; before that, " + seen.Message
		failure.Cure = seen.Cure
	}
	return failure
}

// A watcher reads both of the agent's streams, and stops it when they call for that.
type watcher struct {
	mu      sync.Mutex
	turn    Turn
	stop    context.CancelCauseFunc
	stopped func() bool
	tally   *tally
	parser  *parser
	text    *lineWriter // reads stdout in the parser's stead under --output-format text
	stdout  io.Writer
	stderr  lineWriter

	resultInTime bool
	lingering    *time.Timer
	refused      *time.Timer
	finished     bool
}

func newWatcher(running context.Context, stop context.CancelCauseFunc, turn Turn) *watcher {
	w := &watcher{turn: turn, stop: stop, stopped: func() bool { return running.Err() != nil }, tally: newTally()}
	w.parser = newParser(slices.Contains(turn.Args, "--stream-partial-output"), w.event)
	w.stdout = w.parser
	if OutputFormat(turn.Args) == "text" {
		w.text = &lineWriter{line: func(line []byte) {
			w.event(Event{Type: EventText, Text: string(line) + "\n", Continues: len(w.tally.last.text) > 0})
		}}
		w.stdout = w.text
	}
	w.stderr.line = func(line []byte) {
		if text := plain(string(line)); text != "" {
			w.event(Event{Type: EventNotice, Text: text})
		}
	}
	return w
}

// OutputFormat returns the last --output-format in args, or "".
func OutputFormat(args []string) (format string) {
	for i, arg := range args {
		if value, found := strings.CutPrefix(arg, "--output-format="); found {
			format = value
		} else if arg == "--output-format" && i+1 < len(args) {
			format = args[i+1]
		}
	}
	return format
}

type writerFunc func([]byte)

func (f writerFunc) Write(data []byte) (int, error) {
	f(data)
	return len(data), nil
}

// tap never fails, so that an agent being stopped does not block on a full pipe.
func (w *watcher) tap(reader io.Writer) io.Writer {
	return writerFunc(func(data []byte) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.finished {
			return
		}
		if _, err := reader.Write(data); err != nil {
			w.stop(err)
		}
	})
}

func (w *watcher) event(event Event) {
	w.tally.add(event)
	if event.Type == EventResult && w.lingering == nil {
		// A result that answers our SIGTERM is not the end of the work.
		w.resultInTime = !w.stopped()
		w.lingering = time.AfterFunc(linger, func() { w.stop(errHung) })
	}
	w.watchRefusal(event)
	if w.turn.OnEvent != nil {
		w.turn.OnEvent(event)
	}
}

// watchRefusal ends an agent that says it cannot work and then does nothing.
// One that is offline is left to reconnect.
func (w *watcher) watchRefusal(event Event) {
	switch {
	case event.Type != EventNotice && w.refused != nil:
		w.refused.Stop()
		w.refused = nil
	case event.Type == EventNotice && w.refused == nil:
		if failure := Classify(event.Text); failure != nil && failure.Kind != Offline && failure.Kind != Other {
			w.refused = time.AfterFunc(linger, func() { w.stop(errRefused) })
		}
	}
}

func (w *watcher) finish(exitCode int, exitedByItself bool) Outcome {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.finished = true
	w.stderr.flush()
	w.parser.lines.flush()
	if w.text != nil {
		w.text.flush()
		// Some builds exit 0 when they cannot sign in, but then there is no message.
		refused := len(w.tally.last.text) == 0 && Classify(w.tally.diagnostics.String()) != nil
		if exitedByItself && exitCode == 0 && !refused {
			w.tally.result = &Result{}
		}
	}
	for _, timer := range []*time.Timer{w.lingering, w.refused} {
		if timer != nil {
			timer.Stop()
		}
	}
	outcome := w.tally.outcome(exitCode)
	outcome.ChatID = w.parser.chatID
	return outcome
}

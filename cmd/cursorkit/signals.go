package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A signal that is repeated sooner than this is the same one: timeout(1) sends it to the process and to its group.
const signalEcho = 100 * time.Millisecond

// watchSignals returns a context that Ctrl-C, SIGTERM or a closed terminal ends, so that
// every command gets to clean up. A second Ctrl-C, later than echo, ends the process at once.
func watchSignals(echo time.Duration) context.Context {
	// With a handler, a write to a closed pipe fails and does not kill. It must not
	// cancel: any broken connection raises the signal too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(echo, stop) })
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		ctx, _ = signal.NotifyContext(ctx, syscall.SIGHUP) // kept for good: a hang-up often comes twice
	}
	return ctx
}

// onSecondSignal runs last in place of the exit that a second Ctrl-C causes.
func onSecondSignal(last func()) (release func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		first := time.Now()
		for range signals {
			if time.Since(first) > signalEcho {
				last()
				return
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// releaseSignals leaves signals to a command that runs in the foreground.
func releaseSignals() {
	signal.Reset(os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Reset(syscall.SIGHUP)
	}
}

// interruptibly gives up on a read when ctx ends. The read itself, of a pipe or a terminal, cannot be stopped.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}

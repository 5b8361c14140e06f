package loop

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cursorkit/cursorkit/internal/agent"
	"github.com/cursorkit/cursorkit/internal/agent/runner"
)

const longestPause = 2 * time.Minute

// fatal returns the stop for a failure that the next iteration would only repeat.
func (l *loop) fatal(failure *agent.Failure) *stop {
	if failure == nil {
		return nil
	}
	switch failure.Kind {
	case agent.NotLoggedIn, agent.BadKey:
		if l.Runner.Place == runner.Sbx {
			return &stop{SignIn, failure.Error() + "\n'cursorkit loop --login --agent " + l.Agent + "' opens the sandbox to sign in."}
		} else if failure.Cure == "" {
			return &stop{SignIn, failure.Message + "\nRun " + l.Agent + " by hand to sign in."}
		}
		return &stop{SignIn, failure.Error()}
	case agent.BadModel, agent.Quota:
		return &stop{ModelOrQuota, failure.Error()}
	case agent.Untrusted:
		return &stop{Unusable, failure.Error()}
	default:
		return nil
	}
}

// awaitSignIn checks Cursor's sign-in, for as long as an outage keeps it from being checked.
// The other agents have no check that holds for every way of signing in, and fail in their first turn.
func (l *loop) awaitSignIn(ctx context.Context) *stop {
	for l.Agent == DefaultAgent {
		l.show("checking the sign-in")
		checker := &keepError{Runner: l.runner, keyArgs: keyArgs(l.Args)}
		failure := agent.CheckSignIn(ctx, checker)
		switch end := l.fatal(failure); {
		case ctx.Err() != nil, checker.err != nil && failure != nil && failure.Kind == agent.Other:
			return stopFor(ctx, checker.err)
		case failure == nil, end != nil:
			return end
		case failure.Kind != agent.Offline:
			l.tell("going on without a sign-in check: %s", failure.Message)
			return nil
		}
		if end := l.waitOffline(ctx, failure); end != nil {
			return end
		}
	}
	return nil
}

// keepError runs the sign-in check with the user's credentials, and keeps the error that says why it could not be run.
type keepError struct {
	agent.Runner
	keyArgs []string
	err     error
}

func (k *keepError) Run(ctx context.Context, in runner.Invocation) (code int, _ error) {
	in.Args = append(in.Args, k.keyArgs...)
	code, k.err = k.Runner.Run(ctx, in)
	return code, k.err
}

func keyArgs(args []string) (kept []string) {
	for i, arg := range args {
		if flag, _, inline := strings.Cut(arg, "="); flag != "--api-key" && flag != "--auth-token" {
			continue
		} else if kept = append(kept, arg); !inline && i+1 < len(args) {
			kept = append(kept, args[i+1])
		}
	}
	return kept
}

// waitOffline waits a while, unless the outage has lasted too long. Only an iteration
// that gets through ends an outage: a policy may let the sign-in pass and block the chat.
func (l *loop) waitOffline(ctx context.Context, failure *agent.Failure) *stop {
	first := l.offlineSince.IsZero()
	if first {
		l.offlineSince = time.Now()
	}
	left := l.MaxOutage - time.Since(l.offlineSince)
	if left <= 0 {
		return &stop{Offline, fmt.Sprintf("gave up after %s: %s", l.MaxOutage, failure)}
	}
	if first {
		l.tell("%s\nwaiting up to %s for the network; this spends no iteration", failure.Message, l.MaxOutage)
	}
	return l.pause(ctx, min(left, longestPause), "waiting for the network")
}

func (l *loop) pause(ctx context.Context, most time.Duration, why string) *stop {
	wait := min(min(l.RetryWait, most)<<min(l.failures, 20), most)
	l.failures++
	l.show(why)
	select {
	case <-ctx.Done():
		return &stop{ending: Interrupted}
	case <-time.After(wait):
		return nil
	}
}

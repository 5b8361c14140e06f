package state

import (
	"os"
	"strings"
	"unicode"

	"github.com/cursorkit/cursorkit/internal/acp"
	"github.com/cursorkit/cursorkit/internal/agent"
	"github.com/cursorkit/cursorkit/internal/secret"
)

// mostHeld bounds what waits, and lookBehind what is kept to tell a secret by the text before it.
const mostHeld, lookBehind = 16 << 10, 128

type masker struct{ agent.Masker }

// newMasker knows the secrets of the environment and of a command line.
func newMasker(argv []string) masker {
	pairs := append(os.Environ(), argv...)
	for i, arg := range argv {
		if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && i+1 < len(argv) && !strings.HasPrefix(argv[i+1], "-") {
			pairs = append(pairs, arg+"="+argv[i+1])
		}
	}
	return masker{agent.NewMasker(pairs)}
}

// unfinished reports whether text may end in the first part of a secret.
func (m masker) unfinished(text string) bool {
	for _, value := range m.Masker {
		for start := max(0, len(text)-len(value)+1); start < len(text); start++ {
			// Most words end in some secret's first letter, so the start of a value counts only at the start of a word.
			if strings.HasPrefix(value, text[start:]) && (start == 0 || len(text)-start >= agent.ShortestSecret || !unicode.IsLetter(rune(text[start-1]))) {
				return true
			}
		}
	}
	return secret.Unfinished(text)
}

func (m masker) event(e acp.Event) acp.Event {
	e.Text, e.Output = m.Mask(e.Text), m.Mask(e.Output)
	if e.Tool != nil {
		e.Tool = new(*e.Tool)
		e.Tool.Title, e.Tool.Command = m.Mask(e.Tool.Title), m.Mask(e.Tool.Command)
	}
	if e.Decision != nil {
		e.Decision = new(*e.Decision)
		e.Decision.Title, e.Decision.Reason = m.Mask(e.Decision.Title), m.Mask(e.Decision.Reason)
	}
	return e
}

// MaskCommand returns argv with asterisks in place of each secret.
func MaskCommand(argv []string) (masked []string) {
	if len(argv) == 0 {
		return nil
	}
	m := newMasker(argv)
	for _, arg := range argv {
		masked = append(masked, m.Mask(arg))
	}
	return masked
}

// A sieve masks events in order, also where a secret is split between pieces of a message.
type sieve struct {
	masker
	streaming acp.EventType
	held      []acp.Event
	// recent is the text of held, after passed bytes that came before it.
	recent string
	passed int
}

// add returns the events that are now fit to store.
func (s *sieve) add(e acp.Event) (ready []acp.Event) {
	if e.Type != s.streaming {
		ready = s.flush()
		s.streaming, s.recent, s.passed = e.Type, "", 0
	}
	if e.Type != acp.EventMessage && e.Type != acp.EventThought && e.Type != acp.EventPostText {
		return append(ready, s.event(e))
	}
	s.held, s.recent = append(s.held, e), s.recent+e.Text
	if len(s.recent) < mostHeld && len(s.held) < mostHeld && s.unfinished(s.recent) {
		return ready
	}
	return append(ready, s.flush()...)
}

func (s *sieve) flush() []acp.Event {
	if len(s.held) == 0 {
		return nil
	}
	ready, masked := s.held, s.Mask(s.recent)[s.passed:]
	for i, e := range ready {
		ready[i].Text, masked = masked[:len(e.Text)], masked[len(e.Text):]
	}
	s.passed = min(len(s.recent), lookBehind)
	s.held, s.recent = nil, strings.Clone(s.recent[len(s.recent)-s.passed:])
	return ready
}

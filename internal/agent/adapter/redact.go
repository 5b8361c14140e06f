package adapter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/agent"
)

// shortestSecret keeps a value such as "1" from masking half of the output.
const shortestSecret = 6

// A redactor keeps known secrets out of what the agent says, as when it runs env.
type redactor struct {
	secrets []string
	emit    func(agent.Event)
	// held is the end of a piece of text, which the next piece may make a secret.
	held agent.Event
}

func newRedactor(secrets []string, emit func(agent.Event)) *redactor {
	r := &redactor{emit: emit}
	for _, secret := range secrets {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= shortestSecret {
				r.secrets = append(r.secrets, line)
			}
		}
	}
	// One secret may hold another.
	slices.SortFunc(r.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return r
}

func (r *redactor) mask(texts ...*string) {
	for _, text := range texts {
		for _, secret := range r.secrets {
			*text = strings.ReplaceAll(*text, secret, "***")
		}
	}
}

func (r *redactor) event(event agent.Event) {
	switch {
	case event.Type == agent.EventNotice: // may come in the middle of a message
	case event.Continues && r.held.Text != "":
		event.Text, event.Continues, r.held = r.held.Text+event.Text, r.held.Continues, agent.Event{}
	default:
		r.flush()
	}
	r.mask(&event.Text)
	if event.Tool != nil {
		r.mask(&event.Tool.Subject, &event.Tool.Output)
	}
	if event.Piece {
		cut := r.startOfSecret(event.Text)
		r.held = event
		r.held.Text, r.held.Continues = event.Text[cut:], event.Continues || cut > 0
		if event.Text = event.Text[:cut]; cut == 0 {
			return
		}
	}
	r.emit(event)
}

// startOfSecret returns the offset from which text is the start of a secret, or its length.
func (r *redactor) startOfSecret(text string) int {
	first := len(text)
	for _, secret := range r.secrets {
		for i := max(len(text)-len(secret), 0); i < first; i++ {
			if strings.HasPrefix(secret, text[i:]) {
				first = i
			}
		}
	}
	return first
}

func (r *redactor) flush() {
	if r.held.Text != "" {
		r.emit(r.held)
	}
	r.held = agent.Event{}
}

func (r *redactor) finish(outcome *agent.Outcome) {
	r.flush()
	r.mask(&outcome.LastMessage, &outcome.Summary)
	if outcome.Failure != nil {
		r.mask(&outcome.Failure.Message)
	}
}

package proc

import (
	"strings"
	"unicode"
)

const (
	tailBytes = 8 << 10
	tailLines = 25
)

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p[max(0, len(p)-tailBytes):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailBytes):]
	return len(p), nil
}

// String returns the last lines.
func (t *tail) String() string {
	lines := strings.Split(strings.TrimSpace(Printable(string(t.kept))), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// Printable makes a program's output safe to show on a terminal: it drops every control
// character but newline and tab.
func Printable(output string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, output)
}

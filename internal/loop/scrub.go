package loop

import (
	"bytes"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/secret"
)

// longestPiece is how much of a line is held back, so that a secret is seen whole.
const longestPiece = 256 << 10

// A masker hides what looks like a secret, and the values of our own secret variables.
type masker []string

func newMasker(environ []string) masker {
	var m masker
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= 8 && value[0] != '/' && secret.IsName(name) {
			m = append(m, value)
		}
	}
	slices.SortFunc(m, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	return m
}

func (m masker) mask(text string) string {
	for _, value := range m {
		if strings.Contains(text, value) {
			text = strings.ReplaceAll(text, value, strings.Repeat("*", len(value)))
		}
	}
	return secret.Mask(text)
}

type escapeState int

const (
	inText     escapeState = iota
	inEscape               // after ESC
	inSequence             // ESC [ up to a final byte
	inString               // ESC ] and the like, up to BEL or ESC \
)

// A scrubber takes one stream of output and passes it on in lines, without escape codes or
// secrets. A very long line comes in pieces, and only the last ends in a newline.
type scrubber struct {
	masker masker
	emit   func(piece string)

	pending []byte
	state   escapeState
	inKey   bool
}

func (s *scrubber) Write(data []byte) (int, error) {
	for _, c := range data {
		if !s.isText(c) {
			continue
		}
		s.pending = append(s.pending, c)
		if c == '\n' {
			s.pass(len(s.pending))
		} else if len(s.pending) >= longestPiece {
			s.pass(cutPoint(s.pending))
		}
	}
	return len(data), nil
}

// isText takes the next byte. No escape code outlasts its line.
func (s *scrubber) isText(c byte) bool {
	if s.state != inText && c != '\n' || c == 0x1b {
		s.escape(c)
		return false
	}
	s.state = inText
	return true
}

func (s *scrubber) escape(c byte) {
	switch {
	case c == 0x1b:
		s.state = inEscape
	case s.state == inEscape && c == '[':
		s.state = inSequence
	case s.state == inEscape && strings.IndexByte("]PX^_", c) >= 0:
		s.state = inString
	case s.state == inEscape && c >= '0', s.state == inSequence && c >= '@', s.state == inString && c == '\a':
		s.state = inText
	}
}

// cutPoint picks a place in a long line that is in no secret, nor between one and its name.
func cutPoint(line []byte) int {
	const margin = 16 << 10
	cut := len(line) - margin
	window := cut - margin
	if i := bytes.LastIndexAny(line[window:cut], ",;{}[]"); i >= 0 {
		return window + i + 1
	}
	if i := bytes.LastIndexByte(line[window:cut], ' '); i >= 0 {
		cut = window + i + 1
	}
	for _, found := range secret.Find(string(line[window:])) {
		if window+found.Start <= cut && cut < window+found.End {
			return window + found.End
		}
	}
	return cut
}

func (s *scrubber) pass(n int) {
	piece := string(s.pending[:n])
	s.pending = s.pending[:copy(s.pending, s.pending[n:])]
	// The lines of a private key say nothing of themselves.
	body := strings.TrimSpace(piece)
	if s.inKey = s.inKey && !strings.Contains(body, "-----") && (!strings.Contains(body, " ") || strings.Contains(body, ": ")); s.inKey {
		piece = strings.Replace(piece, body, strings.Repeat("*", len(body)), 1)
	} else {
		s.inKey = strings.HasSuffix(body, "PRIVATE KEY-----") && strings.Contains(body, "-----BEGIN") && !strings.Contains(body, "-----END")
	}
	s.emit(s.masker.mask(piece))
}

// flush passes on a last line that has no ending.
func (s *scrubber) flush() {
	if len(s.pending) > 0 {
		_, _ = s.Write([]byte{'\n'})
	}
}

// A tail keeps the end of a stream.
type tail struct{ kept []byte }

const tailSize = 64 << 10

func (t *tail) add(text string) {
	if t.kept = append(t.kept, text...); len(t.kept) > 2*tailSize {
		t.kept = t.kept[:copy(t.kept, t.kept[len(t.kept)-tailSize:])]
	}
}

func (t *tail) String() string { return string(t.kept) }

func withoutEscapes(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	var s scrubber
	kept := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if s.isText(c) {
			kept = append(kept, c)
		}
	}
	return string(kept)
}

package agent

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"
)

// MaxLine is the length of the longest line that is read from an agent.
const MaxLine = 64 << 20

// ErrLineTooLong is the error for a line past MaxLine.
var ErrLineTooLong = errors.New("the agent printed a line longer than the limit of 64 MiB")

// Lines returns a writer that lends each whole line to a function, and fails with ErrLineTooLong.
func Lines(line func([]byte)) io.Writer { return &lineWriter{line: line} }

// A lineWriter hands on each line as soon as it is whole. The bytes are only lent.
type lineWriter struct {
	line    func([]byte)
	pending []byte
	err     error
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0 && w.err == nil; {
		part, after, whole := bytes.Cut(rest, []byte{'\n'})
		rest = after
		switch size := len(w.pending) + len(part); {
		case size > MaxLine:
			w.pending, w.err = nil, ErrLineTooLong
		case whole && len(w.pending) == 0:
			w.line(part)
		default:
			if size > cap(w.pending) { // append's small steps would leave five times the line as garbage
				w.pending = append(make([]byte, 0, min(2*size, MaxLine)), w.pending...)
			}
			w.pending = append(w.pending, part...)
			if whole {
				w.flush()
			}
		}
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.pending) > 0 {
		w.line(w.pending)
		w.pending = w.pending[:0]
	}
}

// A tail keeps the end of a text that may grow without bound: at least limit
// bytes, and always the whole of the last piece.
type tail struct {
	limit int
	text  []byte
	cut   bool
}

func (t *tail) add(piece string) {
	if piece != "" && len(t.text) > 2*t.limit {
		start := len(t.text) - t.limit
		for back := 1; back < utf8.UTFMax && !utf8.RuneStart(t.text[start]); back++ {
			start--
		}
		t.text, t.cut = t.text[:copy(t.text, t.text[start:])], true
	}
	t.text = append(t.text, piece...)
}

func (t *tail) reset() { t.text, t.cut = t.text[:0], false }

func (t *tail) String() string { return string(t.text) }

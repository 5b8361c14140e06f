package kittest

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/cursorkit/cursorkit/internal/proc"
	"github.com/cursorkit/cursorkit/internal/secret"
	"github.com/cursorkit/cursorkit/kitspec"
)

const maxOutput = 8 << 20

// output keeps what a step prints, or the end of it if there is no end to it.
type output struct {
	data []byte
	cut  bool
}

func (o *output) Write(p []byte) (int, error) {
	if o.data = append(o.data, p...); len(o.data) > 2*maxOutput {
		o.data, o.cut = append(o.data[:0], o.data[len(o.data)-maxOutput:]...), true
	}
	return len(p), nil
}

func (o *output) String() string {
	if !o.cut {
		return string(o.data)
	}
	// The rest of a line may be the rest of a secret.
	return "[earlier output was dropped]\n" + string(o.data[bytes.IndexByte(o.data, '\n')+1:])
}

var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)
})

// presentable returns text without terminal controls or secrets.
func presentable(kit *kitspec.Kit, text string) string {
	var known secret.Set
	for _, v := range kit.Environment.Variables {
		if secret.IsValue(v.Name, v.Value) {
			known.Add(v.Value)
		}
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(escapeSequence().ReplaceAllString(text, ""))
	return strings.TrimRight(secret.Mask(known.Mask(proc.Printable(text))), "\n")
}

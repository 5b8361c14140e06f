package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/kitspec"
)

const maxDepth = 64

// A node is a JSON value and its place. The YAML reader would do for the place,
// but it takes much that is not JSON and refuses some that is.
type node struct {
	kind       string // as JSON Schema names it
	text       string // of a string
	isTrue     bool
	key        *node
	children   []*node
	start, end int
}

// get returns the last value of a key, as JavaScript does, or nil.
func (n *node) get(key string) (found *node) {
	for _, child := range n.items() {
		if child.key != nil && child.key.text == key {
			found = child
		}
	}
	return found
}

func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// readJSON returns nil for a file that is empty or is not JSON.
func (f *File) readJSON() *node {
	data, firstExtra := blankExtras(f.source.Text)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		at := max(int(syntax.Offset)-1, 0)
		f.refuse(&node{start: at, end: at + 1}, kitspec.CodeInvalidValue, "this is not JSON: "+syntaxFault(syntax, f.source.Text[at:]), syntaxHelp(syntax))
		return nil
	}
	if firstExtra >= 0 {
		f.remark(&node{start: firstExtra, end: firstExtra + 1}, ruleIgnored, "JSON has no comments or trailing commas", "cursorkit passes over them, but Cursor may refuse the file.")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	root := readNode(decoder, data, 0)
	if root == nil {
		at := int(decoder.InputOffset())
		f.refuse(&node{start: at, end: at}, kitspec.CodeLimit, "the file nests deeper than the limit of 64 levels", "")
	}
	return root
}

// syntaxFault names a whole character, where encoding/json names its first byte.
func syntaxFault(err *json.SyntaxError, rest string) string {
	if char, _ := utf8.DecodeRuneInString(rest); char >= utf8.RuneSelf && strings.HasPrefix(err.Error(), "invalid character") {
		return "unexpected character '" + string(char) + "'"
	}
	return err.Error()
}

func syntaxHelp(err *json.SyntaxError) string {
	switch message := err.Error(); {
	case strings.Contains(message, "escape"):
		return `Write a backslash in a path as \\ or as /.`
	case strings.Contains(message, "looking for beginning"):
		return "Keys and strings go in straight double quotes, and only spaces and tabs indent."
	}
	return ""
}

// readNode reads from valid JSON, and returns nil if that is too deep.
func readNode(decoder *json.Decoder, data []byte, depth int) *node {
	if depth > maxDepth {
		return nil
	}
	n := &node{kind: "null", start: len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n,:"))}
	token, _ := decoder.Token()
	switch value := token.(type) {
	case string:
		n.kind, n.text = "string", value
	case bool:
		n.kind, n.isTrue = "boolean", value
	case json.Number:
		n.kind = "number"
	case json.Delim:
		if n.kind = "array"; value == '{' {
			n.kind = "object"
		}
		for decoder.More() {
			var key *node
			if n.kind == "object" {
				key = readNode(decoder, data, depth)
			}
			child := readNode(decoder, data, depth+1)
			if child == nil {
				return nil
			}
			child.key, n.children = key, append(n.children, child)
		}
		_, _ = decoder.Token()
	}
	n.end = int(decoder.InputOffset())
	return n
}

// blankExtras puts spaces in place of what editors allow in a settings file: a
// byte order mark, comments and trailing commas. Offsets stay as they were.
// first is that of the first comment or comma, or -1.
func blankExtras(text string) (data []byte, first int) {
	data, first = []byte(text), -1
	blank := func(from, to int) {
		copy(data[from:], strings.Repeat(" ", to-from))
		if first < 0 || from < first {
			first = from
		}
	}
	if strings.HasPrefix(text, textfile.BOM) {
		copy(data, "   ")
	}
	comma, previous := -1, byte(0)
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			continue
		case strings.HasPrefix(text[i:], "//"):
			length := strings.IndexAny(text[i:], "\r\n")
			if length < 0 {
				length = len(text) - i
			}
			blank(i, i+length)
			continue
		case strings.HasPrefix(text[i:], "/*"):
			length := strings.Index(text[i+2:], "*/")
			if length < 0 {
				return data, first
			}
			blank(i, i+length+4)
			continue
		case (c == '}' || c == ']') && comma >= 0:
			blank(comma, comma+1)
		case c == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			comma, previous = -1, c
			continue
		}
		if comma = -1; data[i] == ',' && previous != '[' && previous != '{' {
			comma = i
		}
		previous = data[i]
	}
	return data, first
}

package secret

import "strings"

// Unfinished reports whether text may end in the first part of a secret, which
// [Find] will see only when more has come.
func Unfinished(text string) bool {
	if i := strings.LastIndex(text, "-----BEGIN"); i >= 0 && strings.Contains(text[i:], "PRIVATE KEY") && !strings.Contains(text[i:], "-----END") {
		return true
	}
	field := text[strings.LastIndexFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })+1:]
	if len(field) >= shortestToken || strings.Contains(field, "://") {
		return true
	}
	for start := len(text) - len(field); start < len(text); start++ {
		if !isBase64(text[start]) || start > 0 && isWord(text[start-1]) {
			continue
		}
		if startsAsToken(text[start:]) || introducedBy(text[max(start-80, 0):start]) != "" {
			return true
		}
	}
	return false
}

func startsAsToken(word string) bool {
	for i := range vendors {
		if prefix := vendors[i].prefix; strings.HasPrefix(word, prefix) || strings.HasPrefix(prefix, word) {
			return true
		}
	}
	return false
}

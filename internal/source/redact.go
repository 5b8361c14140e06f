package source

import "strings"

// Redact returns a reference without the credentials that its URL may carry.
func Redact(ref string) string {
	scheme, rest, isURL := strings.Cut(ref, "://")
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(authority, '@')
	if !isURL || at < 0 || strings.HasSuffix(scheme, "ssh") && !strings.Contains(authority[:at], ":") {
		return ref
	}
	return scheme + "://" + rest[at+1:]
}

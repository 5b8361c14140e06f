package source

import "github.com/cursorkit/cursorkit/internal/registry"

// Redact returns a reference without the credentials that it may carry.
func Redact(ref string) string { return registry.Redact(ref) }

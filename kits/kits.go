// Package kits holds the kits that this repository publishes.
package kits

import _ "embed"

//go:embed cursor/spec.yaml
var cursorSpec string

// CursorSpec returns the spec.yaml of the Cursor kit.
func CursorSpec() string { return cursorSpec }

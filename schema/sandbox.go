package schema

import _ "embed"

//go:embed sandbox.schema.json
var sandbox string

// Sandbox returns the schema of Cursor's sandbox.json.
func Sandbox() []byte { return []byte(sandbox) }

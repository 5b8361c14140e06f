package schema

import _ "embed"

//go:embed settings.schema.json
var settings string

// Settings returns the schema of .cursorkit.yaml.
func Settings() []byte { return []byte(settings) }

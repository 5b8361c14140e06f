// Package schema holds the JSON Schemas of the files that cursorkit reads.
// They are the one statement of each grammar's shape: cursorkit checks against
// them, and an editor can use them for completion.
//
// A schema describes well-typed YAML. Docker's loader also takes an unquoted
// number where a string belongs, so cursorkit coerces scalars before it checks.
package schema

import _ "embed"

//go:embed kit-v1.schema.json
var kitV1 string

// KitV1 returns the schema of a spec.yaml with schemaVersion "1".
func KitV1() []byte { return []byte(kitV1) }

//go:embed kit-v2.schema.json
var kitV2 string

// KitV2 returns the schema of a spec.yaml with schemaVersion "2".
func KitV2() []byte { return []byte(kitV2) }

//go:embed kit-v3.schema.json
var kitV3 string

// KitV3 returns the schema of a descriptor with schemaVersion "3".
func KitV3() []byte { return []byte(kitV3) }

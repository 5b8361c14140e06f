package grammar

import (
	"github.com/cursorkit/cursorkit/internal/shape"
	"github.com/cursorkit/cursorkit/schema"
)

// Each grammar's schema, compiled on first use.
var (
	SchemaV1 = shape.Lazy(schema.KitV1)
	SchemaV2 = shape.Lazy(schema.KitV2)
	SchemaV3 = shape.Lazy(schema.KitV3)
)

package schema_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/cursorkit/cursorkit/schema"
)

func ExampleKitV2() {
	var kit struct{ Required []string }
	if err := json.Unmarshal(schema.KitV2(), &kit); err != nil {
		log.Fatal(err)
	}
	fmt.Println(kit.Required)
	// Output: [schemaVersion kind name]
}

package kits_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/cursorkit/cursorkit/kits"
	"github.com/cursorkit/cursorkit/kitspec"
)

func ExampleCursorSpec() {
	kit, err := kitspec.Load(fstest.MapFS{"spec.yaml": {Data: []byte(kits.CursorSpec())}}, kitspec.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(kit.Name.Value, kit.Kind.Value, kit.Err())
	// Output: cursor sandbox <nil>
}

package image

import (
	"maps"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/internal/words"
)

// noteUnusedArgs tells of each argument that the Dockerfile never names. Builders
// pass over it, so a misspelt one would publish the default.
func noteUnusedArgs(req Request) {
	data, err := textfile.ReadNamed(req.Dockerfile)
	if err != nil {
		return // the builder says so
	}
	named := strings.FieldsFunc(string(data), func(r rune) bool { return strings.ContainsRune(" \t\r\n=\\\"'", r) })
	for _, name := range slices.Sorted(maps.Keys(req.BuildArgs)) {
		needsNoARG := name == "SOURCE_DATE_EPOCH" || strings.HasPrefix(name, "BUILDKIT_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY")
		if !needsNoARG && !slices.Contains(named, name) {
			req.Progress(strings.TrimSpace("warning: the Dockerfile has no ARG " + words.Quote(name) + ". " + words.Suggest(name, named)))
		}
	}
}

package image

import (
	"maps"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/cursorkit/cursorkit/internal/recipe"
	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/internal/words"
)

// noteUnusedArgs tells of each argument that the Dockerfile does not declare. Builders
// pass over it, so a misspelt one would publish the default.
func noteUnusedArgs(req Request) {
	if len(req.BuildArgs) == 0 {
		return
	}
	declared, err := declaredArgs(req.Dockerfile)
	if err != nil {
		return // the builder says so, or has a frontend that knows better
	}
	for _, name := range slices.Sorted(maps.Keys(req.BuildArgs)) {
		if !needsNoARG(name) && !slices.Contains(declared, name) {
			req.Progress(strings.TrimSpace("warning: the Dockerfile has no ARG " + words.Quote(name) + ". " + words.Suggest(name, declared)))
		}
	}
}

func declaredArgs(path string) (names []string, err error) {
	data, err := textfile.ReadNamed(path)
	if err != nil {
		return nil, err
	}
	dockerfile, err := recipe.Parse(string(data))
	declarations := dockerfile.Args
	for _, stage := range dockerfile.Stages {
		for _, command := range stage.Commands {
			if arg, ok := command.(*instructions.ArgCommand); ok {
				declarations = append(declarations, *arg)
			}
		}
	}
	for _, declaration := range declarations {
		for _, arg := range declaration.Args {
			names = append(names, arg.Key)
		}
	}
	return names, err
}

func needsNoARG(name string) bool {
	for _, side := range []string{"BUILD", "TARGET"} {
		if part, ok := strings.CutPrefix(name, side); ok && slices.Contains([]string{"PLATFORM", "OS", "OSVERSION", "ARCH", "VARIANT"}, part) {
			return true
		}
	}
	protocol, isProxy := strings.CutSuffix(strings.ToUpper(name), "_PROXY")
	return isProxy && slices.Contains([]string{"HTTP", "HTTPS", "FTP", "NO", "ALL"}, protocol) ||
		name == "TARGETSTAGE" || name == "SOURCE_DATE_EPOCH" || strings.HasPrefix(name, "BUILDKIT_")
}

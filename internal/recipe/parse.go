package recipe

import (
	"errors"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"

	"github.com/cursorkit/cursorkit/internal/locate"
	"github.com/cursorkit/cursorkit/kitspec"
)

const maxWords = 100_000

// A Dockerfile is parsed, with nothing expanded.
type Dockerfile struct {
	Stages []instructions.Stage
	// Args holds those before the first FROM.
	Args   []instructions.ArgCommand
	Escape rune
}

// Parse reads a Dockerfile with BuildKit's parser, up to a limit on its words.
func Parse(text string) (Dockerfile, error) {
	parsed, err := parser.Parse(strings.NewReader(text))
	if err != nil {
		return Dockerfile{}, err
	}
	count := 0
	for _, instruction := range parsed.AST.Children {
		for n := instruction; n != nil; n = n.Next {
			if count++; count > maxWords {
				return Dockerfile{}, parser.WithLocation(errors.New("the file is past the limit of 100,000 words"), instruction.Location())
			}
		}
	}
	stages, args, err := instructions.Parse(parsed.AST, nil)
	return Dockerfile{stages, args, parsed.EscapeToken}, err
}

type parsedRecipe struct {
	text string
	Dockerfile
	err error
}

// ParseOnce is Parse for the text of a kit's Dockerfile. The result is kept with
// the kit and its copies, so it must not be changed.
func ParseOnce(kit *kitspec.Kit, text string) (Dockerfile, error) {
	root := locate.Node(kit.Loc)
	if root == nil {
		return Parse(text)
	}
	kept, _ := root.Doc().Companion.Load().(*parsedRecipe)
	if kept == nil || kept.text != text {
		kept = &parsedRecipe{text: text}
		kept.Dockerfile, kept.err = Parse(text)
		root.Doc().Companion.Store(kept)
	}
	return kept.Dockerfile, kept.err
}

// Walk visits the stages in order, and returns what visit made of the last and
// of each named one. Parent is what it made of the stage that this one is built
// on, or nil if base, the expanded FROM, names an image.
func Walk[S any](d Dockerfile, expand func(word string) string, visit func(written *instructions.Stage, base string, parent *S) *S) (last *S, named map[string]*S) {
	named = map[string]*S{}
	for i := range d.Stages {
		written := &d.Stages[i]
		base := expand(written.BaseName)
		if last = visit(written, base, named[strings.ToLower(base)]); written.Name != "" {
			named[written.Name] = last
		}
	}
	return last, named
}

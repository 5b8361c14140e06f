// Package kitcheck loads and lints an open kit, handing lint the files that lie
// around it. Every command that judges a kit goes through here, so they agree.
package kitcheck

import (
	"path"

	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/lint"
)

// Load reads the kit in src, with values for its arguments.
func Load(src *source.Source, args map[string]string) (*kitspec.Kit, error) {
	return kitspec.Load(src.FS, kitspec.Options{Spec: src.Spec, Label: src.Label, Args: args})
}

// Options holds what the user asked to have checked besides.
type Options struct {
	// Agent is an agent name that the kit must work with.
	Agent string
	// With holds the kits that share the sandbox.
	With []*kitspec.Kit
}

// Lint runs every rule on a kit that Load read from src.
func Lint(src *source.Source, kit *kitspec.Kit, opts Options) []lint.Finding {
	in := lint.Input{Kit: kit, Ref: src.Label, Agent: opts.Agent, With: opts.With}
	if data, err := textfile.Read(src.FS, "README.md"); err == nil {
		in.README = &lint.File{Path: kit.Path[:len(kit.Path)-len(path.Base(kit.Path))] + "README.md", Data: data}
	}
	return lint.Run(in)
}

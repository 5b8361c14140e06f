// Package kitcheck loads and lints an open kit, handing lint the files that lie
// around it. Every command that judges a kit goes through here, so they agree.
package kitcheck

import (
	"errors"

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
	in := lint.Input{Kit: kit, Ref: src.Label, Agent: opts.Agent, With: opts.With, Dir: dirName(src)}
	if data, err := textfile.Read(src.FS, "README.md"); err == nil {
		in.README = &lint.File{Path: beside(kit, "README.md"), Data: data}
	}
	dockerfile, err := readDockerfile(src, kit)
	if err == nil {
		in.Dockerfile = dockerfile
	}
	findings := lint.Run(in)
	if errors.Is(err, textfile.ErrTooLarge) {
		first := kitspec.Position{Line: 1, Column: 1}
		findings = append(findings, lint.Finding{
			Kit: src.Label, Span: kitspec.Span{File: dockerfile.Path, Start: first, End: first},
			Rule: string(kitspec.CodeLimit), Severity: lint.Error, Message: err.Error(), Help: "Move long scripts into files, and COPY them.",
		})
	}
	return findings
}

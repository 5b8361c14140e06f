package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/atomicfile"
	"github.com/cursorkit/cursorkit/internal/kitcheck"
	"github.com/cursorkit/cursorkit/internal/secret"
	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/internal/textdiff"
	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/kitspec"
)

type fixMode struct{ on, unsafe, preview bool }

func fixModeOf(c *cli.Context) fixMode {
	unsafe, preview := c.Bool("fix-unsafe"), c.Bool("diff")
	return fixMode{c.Bool("fix") || unsafe || preview, unsafe, preview}
}

func (l *linter) fixOne(src *source.Source, kit *kitspec.Kit, opts kitcheck.Options, out *linted) error {
	if src.Dir == "" && !l.fix.preview {
		return fmt.Errorf("%s is not a local directory, so it cannot be fixed in place; --diff shows the fixes", src.Label)
	}
	fixed, err := kitcheck.Fix(src, kit, kitcheck.FixOptions{Options: opts, Unsafe: l.fix.unsafe})
	if err != nil {
		return err
	}
	if !bytes.Equal(fixed.Kit.Source, kit.Source) {
		if l.fix.preview {
			out.diff = specDiff(kit, fixed.Kit.Source)
		} else if err := atomicfile.Write(filepath.FromSlash(kit.Path), fixed.Kit.Source, 0o644); err != nil {
			return err
		}
		out.remarks = []string{kit.Path + ": " + describeFixes(fixed, l.fix.preview)}
	}
	out.findings, out.remarks = fixed.Findings, append(out.remarks, fixed.Notes...)
	return nil
}

// specDiff shows an edit of a kit's spec, with its secrets masked.
func specDiff(kit *kitspec.Kit, edited []byte) string {
	return maskedDiff(kit, kit.Path, kit.Source, edited)
}

// maskedDiff shows a change to a file that may hold a kit's secrets.
func maskedDiff(kit *kitspec.Kit, name string, before, after []byte) string {
	var named secret.Set
	note := func(name string, value kitspec.Text) {
		if secret.IsValue(name, value.Value) {
			named.Add(value.Value)
		}
	}
	for _, arg := range kit.Args {
		note(arg.Name, arg.Default)
	}
	variables := kit.Environment.Variables
	if build := kit.Sandbox.Build; build != nil {
		variables = slices.Concat(variables, build.Args)
	}
	for _, v := range variables {
		note(v.Name, v.Text)
	}
	argv := slices.Concat(kit.Sandbox.Entrypoint, kit.Sandbox.Command, kit.Sandbox.Interactive)
	for i := 1; i < len(argv); i++ {
		note(argv[i-1].Value, argv[i])
	}
	shown := func(source []byte) string {
		file, err := textfile.Decode(name, source)
		if err != nil {
			return "(not text)\n"
		}
		return named.Mask(secret.Mask(file.Text))
	}
	return textdiff.Unified(name, shown(before), shown(after))
}

func describeFixes(fixed *kitcheck.Fixed, preview bool) string {
	migrated, mended, prefix := "migrated to v2", "fixed ", ""
	if preview {
		migrated, mended, prefix = "migrate to v2", "fix ", "would "
	}
	var done []string
	if fixed.Migrated {
		done = append(done, migrated)
	}
	if fixed.Fixes > 0 {
		done = append(done, mended+words.Count(fixed.Fixes, "finding"))
	}
	return prefix + words.And(done)
}

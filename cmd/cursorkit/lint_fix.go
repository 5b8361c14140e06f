package main

import (
	"bytes"
	"fmt"
	"path/filepath"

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
	fixed, err := kitcheck.Fix(src, kit, kitcheck.FixOptions{Options: opts, Args: l.loader.args, Unsafe: l.fix.unsafe})
	if err != nil {
		return err
	}
	if !bytes.Equal(fixed.Kit.Source, kit.Source) {
		if l.fix.preview {
			out.diff = textdiff.Unified(kit.Path, specText(kit), specText(fixed.Kit))
		} else if err := atomicfile.Write(filepath.FromSlash(kit.Path), fixed.Kit.Source, 0o644); err != nil {
			return err
		}
		out.remarks = []string{kit.Path + ": " + describeFixes(fixed, l.fix.preview)}
	}
	out.findings, out.remarks = fixed.Findings, append(out.remarks, fixed.Notes...)
	return nil
}

// specText is for a spec that has been edited, and so is known to decode.
func specText(kit *kitspec.Kit) string {
	file, _ := textfile.Decode(kit.Path, kit.Source)
	return secret.Mask(file.Text)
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

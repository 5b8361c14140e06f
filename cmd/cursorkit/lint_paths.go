package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/cursorkit/cursorkit/internal/kitcheck"
	"github.com/cursorkit/cursorkit/internal/source"
)

// discover leaves out the kits that the settings exclude, unless they are named.
func (l *linter) discover() ([]string, error) {
	paths := l.takeSandboxFiles(l.c.Args().Slice())
	if len(paths) == 0 && len(l.sandboxFiles) > 0 && !l.c.Bool("changed-files") {
		return nil, nil
	}
	if l.c.Bool("changed-files") {
		if changes := kitcheck.NewChanges(l.c.Args().Slice()); !changes.Has(l.settings.Path) {
			l.changes = &changes
		}
		paths = nil
	}
	refs, err := source.DiscoverAll(paths)
	if err != nil {
		return nil, err
	}
	named := map[string]bool{}
	for _, path := range paths {
		named[path], named[filepath.Clean(path)] = true, true
	}
	refs = slices.DeleteFunc(refs, func(ref string) bool {
		if named[ref] || !l.settings.Excludes(ref) {
			return false
		}
		// A descriptor is named by its directory too.
		info, err := os.Stat(ref)
		return err != nil || info.IsDir() || !named[filepath.Dir(ref)]
	})
	if len(refs) == 0 && l.changes == nil {
		return nil, errors.New("no kit is left to lint: " + l.settings.Path + " excludes every one that was found")
	}
	return refs, nil
}

// takeSandboxFiles returns the other paths.
func (l *linter) takeSandboxFiles(paths []string) (others []string) {
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case !kitcheck.IsSandboxFile(path) || err != nil || info.IsDir():
			others = append(others, path)
		case l.c.Bool("changed-files") && filepath.Base(filepath.Dir(path)) != ".cursor":
			// Nobody named it, and other programs have files of this name.
		case !slices.Contains(l.sandboxFiles, filepath.Clean(path)):
			l.sandboxFiles = append(l.sandboxFiles, filepath.Clean(path))
		}
	}
	return others
}

package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Discover returns a reference to each kit under paths, or under "." if there
// are none: in the order of paths, then by name, each kit once. Files and
// references that are not paths pass through. Finding no kit is an error.
//
// The search skips .git, testdata, node_modules, symlinks and a kit's own
// subtree, unless paths names them.
func Discover(paths []string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var kits []string
	seen := map[string]bool{}
	for _, ref := range paths {
		path, info, err := locate(ref)
		if err != nil {
			return nil, err
		}
		// Two spellings of one place have one identity.
		identity := ref
		if info != nil {
			identity = physical(path)
		}
		found := func(kit, identity string) {
			if !seen[identity] {
				seen[identity] = true
				kits = append(kits, kit)
			}
		}
		switch {
		case info == nil:
			found(ref, identity)
		case info.IsDir():
			err = search(path, identity, found)
		case info.Name() == "spec.yaml":
			found(path, physical(filepath.Dir(path)))
		default:
			found(path, identity)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(kits) == 0 {
		return nil, fmt.Errorf("no kit found under %s; a kit is a directory with a spec.yaml", strings.Join(paths, ", "))
	}
	return kits, nil
}

func physical(path string) string {
	// Not filepath.Abs: it would take ".." from the shell's spelling of the working directory.
	if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = filepath.Join(physical(dir), path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func search(dir, identity string, found func(kit, identity string)) error {
	if IsKit(dir) {
		found(dir, identity)
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("cannot search for kits: %w", err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if entry.Type() != fs.ModeDir || name == ".git" || name == "testdata" || name == "node_modules" {
			continue
		}
		if err := search(filepath.Join(dir, name), filepath.Join(identity, name), found); err != nil {
			return err
		}
	}
	return nil
}

// IsKit reports whether dir has a spec. A dangling link counts, so that it is
// reported and not passed over.
func IsKit(dir string) bool {
	for _, name := range [...]string{"spec.yaml", "spec.yml"} {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// A scan finds protected paths, reading directories in parallel.
type scan struct {
	readers          errgroup.Group
	mu               sync.Mutex
	protected, links []string
}

// findProtected returns the protected paths under the roots, and the links at or beneath them.
func findProtected(roots map[string]place) (protected, links []string) {
	var s scan
	s.readers.SetLimit(runtime.GOMAXPROCS(0) - 1)
	for root, at := range roots {
		s.read(root, at)
	}
	_ = s.readers.Wait()
	slices.Sort(s.protected)
	slices.Sort(s.links)
	return slices.Compact(s.protected), s.links
}

func (s *scan) add(list *[]string, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, path)
}

func (s *scan) read(dir string, at place) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && at != inProtected {
		// It may hide anything, and its owner could make it readable again.
		s.add(&s.protected, dir)
		return
	}
	if at == inGitDirs && slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() && slices.Contains([]string{"HEAD", "config", "commondir"}, e.Name())
	}) {
		at = inGit
	}
	prefix := strings.TrimSuffix(dir, "/") + "/"
	for _, entry := range entries {
		protected, next := classify(at, entry.Name(), entry.IsDir())
		if protected {
			s.add(&s.protected, prefix+entry.Name())
		}
		if (protected || at == inProtected) && isLink(dir, entry) {
			s.add(&s.links, prefix+entry.Name())
		}
		if entry.IsDir() && next != inUnread {
			path := prefix + entry.Name()
			if !s.readers.TryGo(func() error { s.read(path, next); return nil }) {
				s.read(path, next)
			}
		}
	}
}

// isLink reports whether an entry's content can be changed under another name.
func isLink(dir string, entry fs.DirEntry) bool {
	// pnpm and Bun install every file as a hard link.
	if !entry.Type().IsRegular() || strings.Contains(dir, "/node_modules/") {
		return entry.Type() == fs.ModeSymlink
	}
	info, err := entry.Info()
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink > 1
}

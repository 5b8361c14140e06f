package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/kitspec"
)

// A companion is a kit named by --with.
type companion struct {
	src *source.Source
	kit *kitspec.Kit
}

type companions []companion

func openCompanions(loader *kitLoader, refs []string) (companions, error) {
	var all companions
	for _, ref := range refs {
		src, kit, err := loader.open(ref)
		if err != nil {
			all.close()
			return nil, fmt.Errorf("--with: %w", err)
		}
		if slices.ContainsFunc(all, func(c companion) bool { return c.is(src, kit) }) {
			_ = src.Close()
			continue
		}
		all = append(all, companion{src, kit})
		if err := kit.Err(); err != nil {
			all.close()
			return nil, fmt.Errorf("--with %s does not load:\n%w", src.Label, err)
		}
	}
	return all, nil
}

func (all companions) close() {
	for _, c := range all {
		_ = c.src.Close()
	}
}

// besides returns the companions of a kit, which is never its own.
func (all companions) besides(src *source.Source, kit *kitspec.Kit) []*kitspec.Kit {
	var others []*kitspec.Kit
	for _, c := range all {
		if !c.is(src, kit) {
			others = append(others, c.kit)
		}
	}
	return others
}

func (c companion) is(src *source.Source, kit *kitspec.Kit) bool {
	if c.kit.Path == kit.Path {
		return true
	}
	if c.kit.Name.Value != kit.Name.Value || c.src.Dir == "" || src.Dir == "" {
		return false
	}
	a, errA := os.Stat(c.kit.Path)
	b, errB := os.Stat(kit.Path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

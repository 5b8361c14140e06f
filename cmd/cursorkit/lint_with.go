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

// besides returns the companions of a kit, which is never its own. A directory
// that holds both grammars stands for its kit in the grammar that fits.
func (all companions) besides(loader *kitLoader, src *source.Source, kit *kitspec.Kit) ([]*kitspec.Kit, error) {
	var others []*kitspec.Kit
	for _, c := range all {
		if kit.V3 != nil && c.kit.V3 == nil && c.src.Spec == "" {
			if twins := c.src.Newer(); len(twins) == 1 {
				twin, err := loader.load(twins[0])
				if err != nil {
					return nil, fmt.Errorf("--with: %w", err)
				}
				if c = (companion{twins[0], twin}); twin.Err() != nil && !c.is(src, kit) {
					return nil, fmt.Errorf("--with %s does not load:\n%w", twin.Path, twin.Err())
				}
			}
		}
		forTwin := kit.V3 != nil && c.kit.V3 == nil && src.Older() != nil || kit.V3 == nil && c.kit.V3 != nil && len(src.Newer()) > 0
		if !c.is(src, kit) && !forTwin {
			others = append(others, c.kit)
		}
	}
	return others, nil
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

package main

import (
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/migrate"
	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/kitspec"
)

func (m *migrated) toV3(c *cli.Context, src *source.Source, kit *kitspec.Kit) error {
	isPreview := c.Bool("diff")
	if !isPreview && src.Dir == "" {
		return m.notLocal()
	}
	dockerfile, err := migrate.FindDockerfile(src, kit)
	if err != nil {
		return err
	}
	conversion, err := migrate.ToV3(migrate.Input{Kit: kit, FS: src.FS, Dockerfile: dockerfile, AllowInjectHosts: c.Bool("allow-inject-hosts")})
	if err != nil {
		return err
	}
	changes, err := conversion.Changes(src.FS)
	if err != nil {
		return err
	}
	dir := strings.TrimSuffix(kit.Path, filepath.Base(kit.Path))
	if isPreview {
		for _, change := range changes {
			m.Diff += maskedDiff(kit, dir+change.Name, change.Old, change.Data)
		}
	} else {
		sources := []string{filepath.Join(src.Dir, filepath.Base(kit.Path))}
		if dockerfile != nil {
			sources = append(sources, dockerfile.Path)
		}
		if err := migrate.Write(src.Dir, changes, c.Bool("force"), sources...); err != nil {
			return err
		}
	}
	m.Changed, m.Written = len(changes) > 0, len(changes) > 0 && !isPreview
	m.Notes, m.Review = migrationNotes(conversion.Notes), migrationNotes(conversion.Review)
	if m.Outputs = []string{dir + conversion.Descriptor.Name}; conversion.Recipe.Data != nil {
		m.Outputs = append(m.Outputs, dir+conversion.Recipe.Name)
	}
	return nil
}

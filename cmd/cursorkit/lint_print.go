package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/cursorkit/cursorkit/internal/config"
	"github.com/cursorkit/cursorkit/internal/report"
	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/lint"
)

func (l *linter) print(kits int, findings []lint.Finding, failed bool) (err error) {
	w, notes := l.c.App.Writer, l.c.Bool("notes")
	if l.fix.preview {
		w = l.c.App.ErrWriter
	}
	switch l.format {
	case "json":
		return report.JSON(w, struct {
			Kits     int                  `json:"kits"`
			Findings []report.JSONFinding `json:"findings"`
		}{kits, report.JSONFindings(findings)})
	case "sarif":
		return report.SARIF(w, findings, version(), repositoryPaths())
	case "github":
		err = report.GitHub(w, findings, notes, repositoryPaths())
	default:
		err = report.Findings(w, findings, notes)
	}
	if kits+len(l.sandboxFiles) == 0 && failed { // "no findings" would read as a pass
		return err
	}
	tally, hint := report.Count(findings), ""
	if tally.Notes > 0 && !notes {
		hint = " (--notes lists them)"
	}
	checked := words.Count(kits, "kit")
	if files := words.Count(len(l.sandboxFiles), "sandbox file"); kits == 0 && len(l.sandboxFiles) > 0 {
		checked = files
	} else if len(l.sandboxFiles) > 0 {
		checked += " and " + files
	}
	tell(l.c, "%s: %s%s", checked, tally, hint)
	return err
}

// dropShared leaves one of each finding about a file, such as a README, that
// the kits of one directory share.
func dropShared(all []linted) {
	if !slices.ContainsFunc(all, func(kit linted) bool { return kit.v3 }) {
		return
	}
	type identity struct {
		kit, rule, message string
		span               kitspec.Span
	}
	owners := map[identity]int{}
	for i := range all {
		all[i].findings = slices.DeleteFunc(all[i].findings, func(f lint.Finding) bool {
			id := identity{f.Kit, f.Rule, f.Message, f.Span}
			owner, seen := owners[id]
			if !seen && !f.Ignored {
				owners[id] = i
			}
			return seen && owner != i
		})
	}
}

// repositoryPaths names files from the repository's root, as code hosts expect.
func repositoryPaths() report.Locator {
	workDir, _ := os.Getwd()
	root := config.RepositoryRoot(workDir)
	return func(file string) string {
		if _, err := os.Lstat(file); err != nil {
			return file // in a kit that is not local
		}
		abs, _ := filepath.Abs(file)
		if relative, err := filepath.Rel(root, abs); err == nil {
			return filepath.ToSlash(relative)
		}
		return file
	}
}

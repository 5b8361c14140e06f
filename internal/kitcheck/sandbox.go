package kitcheck

import (
	"path/filepath"
	"strings"

	"github.com/cursorkit/cursorkit/internal/config"
	"github.com/cursorkit/cursorkit/internal/sandbox/policy"
	"github.com/cursorkit/cursorkit/kitspec/lint"
)

// IsSandboxFile reports whether a path is named sandbox.json or NAME.sandbox.json.
func IsSandboxFile(path string) bool {
	return strings.HasSuffix("."+strings.ToLower(filepath.Base(path)), "."+policy.FileName)
}

// LintSandboxFile checks one of Cursor's sandbox.json files.
func LintSandboxFile(path string, settings *config.Settings) ([]lint.Finding, error) {
	file, err := policy.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return applySeverities(file.Findings, settings.Severities(filepath.Dir(path))), nil
}

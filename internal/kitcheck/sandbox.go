package kitcheck

import (
	"path/filepath"
	"strings"

	"github.com/cursorkit/cursorkit/internal/config"
	"github.com/cursorkit/cursorkit/internal/sandbox/policy"
	"github.com/cursorkit/cursorkit/kitspec/lint"
)

// isSandboxFile reports whether a path is named sandbox.json or NAME.sandbox.json.
func isSandboxFile(path string) bool {
	return strings.HasSuffix("."+strings.ToLower(filepath.Base(path)), "."+policy.FileName)
}

// lintSandboxFile checks one of Cursor's sandbox.json files.
func lintSandboxFile(path string, settings *config.Settings) ([]lint.Finding, error) {
	file, err := policy.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return applySeverities(file.Findings, settings.Severities(path)), nil
}

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cursorkit/cursorkit/internal/shell"
)

// agentArgv reads --agent-cmd. A path to the program is made absolute, because
// the agent starts in the workspace, and may be resumed from anywhere.
func agentArgv(line string) ([]string, error) {
	home, _ := os.UserHomeDir()
	argv, err := shell.Split(line, home)
	switch {
	case err != nil:
		return nil, err
	case len(argv) == 0 || argv[0] == "":
		return nil, errors.New("it names no program")
	case strings.Contains(argv[0], "/"):
		argv[0], err = filepath.Abs(argv[0])
	case strings.Contains(argv[0], "="):
		err = errors.New(`no shell runs it, so put "env" before the variables`)
	}
	return argv, err
}

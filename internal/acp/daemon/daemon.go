// Package daemon keeps a conversation alive between commands, in one process for each
// name. Serve is that process, and the other functions are its clients.
package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cursorkit/cursorkit/internal/acp"
	"github.com/cursorkit/cursorkit/internal/acp/state"
)

// Info describes a session, with or without a daemon.
type Info struct {
	Name string `json:"name"`
	// Running is false until Starting is over.
	Running  bool `json:"running"`
	Starting bool `json:"starting"`
	Busy     bool `json:"busy"`
	PID      int  `json:"pid,omitempty"`
	acp.Status
	Transcript string    `json:"transcript"`
	Created    time.Time `json:"created,omitzero"`
	Updated    time.Time `json:"updated,omitzero"`
	// Problem says why the rest may be incomplete, or why the session is not being saved.
	Problem string `json:"problem,omitempty"`
	// Notices are what the user should know of a start or a change, such as a host that was blocked.
	Notices []string `json:"notices,omitempty"`
}

// saved describes a session from its record. Without one, only the name is set.
func saved(name string) (Info, error) {
	record, err := state.Load(name)
	info := Info{Name: name, Status: acp.Status{Settings: record.Settings, Models: []acp.Model{}}, Created: record.Created, Updated: record.Updated}
	if err == nil {
		info.Transcript, err = state.TranscriptPath(name)
	}
	return info, err
}

func coded(code acp.Code, format string, args ...any) *acp.Error {
	return &acp.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// command is what the user would type, in this directory, to run verb on a session.
func command(verb, name string) string {
	dir, _ := os.Getwd()
	if dir, err := filepath.EvalSymlinks(dir); err != nil || state.DefaultName(dir) != name {
		verb += " --name " + name
	}
	return `"cursorkit acp ` + verb + `"`
}

// address makes the commands that a failure advises act on this session, and not on the directory's own.
func address(failure *acp.Error, name string) {
	if failure == nil {
		return
	}
	parts := strings.Split(failure.Message, `"cursorkit acp `)
	for i, part := range parts[1:] {
		verb, rest, _ := strings.Cut(part, `"`)
		parts[i+1] = command(strings.TrimSuffix(verb, " --name "+name), name) + rest
	}
	failure.Message = strings.Join(parts, "")
}

// restart is the command that brings a session back.
func restart(name string) string {
	if _, err := state.Load(name); err == nil {
		return command("start --resume", name)
	}
	return command("start", name)
}

func noDaemon(name string) error {
	return coded(acp.NoDaemon, "session %s is not running; run %s", name, restart(name))
}

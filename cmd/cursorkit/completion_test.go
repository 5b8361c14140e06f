package main

import (
	"strings"
	"testing"

	"github.com/cursorkit/cursorkit/internal/testrig"
)

func TestBashCompletes(t *testing.T) {
	testrig.Need(t, "bash")
	const script = `source <(cursorkit completion bash)
COMP_WORDS=(cursorkit "$@") COMP_CWORD=$#
_cursorkit
echo "${COMPREPLY[*]}"
complete -p cursorkit`
	// Words are split as bash splits them. With no candidate, -o default offers files.
	for typed, want := range map[string]string{
		"lin":                     "lint",
		"__":                      "",
		"lint kits --stri":        "--strict",
		"lint --format s":         "sarif",
		"lint --format = g":       "github",
		"lint --help --format j":  "json",
		"init --template =":       "cursor sandbox mixin",
		"rules --json yaml-synta": "yaml-syntax",
		"completion ":             "bash zsh fish powershell",
		"exec --network ":         "defaults sandbox-json all",
		"exec --auto-run = e":     "everything",
		"test kit --runtime ":     "auto docker podman",
		"test --builder n":        "native",
		"acp set-":                "set-policy set-model",
		"acp __":                  "",
		"acp --name a prompt --a": "--attach",
		"acp set-policy ":         "readonly edit full",
		"acp start --policy e":    "edit",
		"lint ":                   "",
		"lint --with ":            "",
		"lint -- --s":             "",
	} {
		got := testrig.Run(t, nil, "bash", append([]string{"-c", script, "bash"}, strings.Split(typed, " ")...)...)
		if got != want+"\ncomplete -o default -F _cursorkit cursorkit\n" {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
}

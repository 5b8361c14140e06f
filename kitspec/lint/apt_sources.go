package lint

import (
	"slices"

	"github.com/cursorkit/cursorkit/internal/shell"
	"github.com/cursorkit/cursorkit/internal/words"
)

var aptSources = Rule{
	ID: "apt-sources", Severity: Warning, needs: cursorKit | wholeSpec, enforced: forCursor, run: checkAptSources,
	Summary: "apt-get update needs a source that is not allowed",
	Reason: "apt refreshes every source of the base image and fails as a whole if one is blocked. " +
		"On arm64 Ubuntu's packages come from ports.ubuntu.com.",
	Bad: "kind: sandbox\nname: cursor\npermissions:\n  network:\n    allow: [archive.ubuntu.com]\nsetup:\n  install:\n    - command: apt-get update",
	Good: "kind: sandbox\nname: cursor\npermissions:\n  network:\n" +
		"    allow: [archive.ubuntu.com, security.ubuntu.com, ports.ubuntu.com, download.docker.com]\nsetup:\n  install:\n    - command: apt-get update",
}

// baseAptHosts returns the sources that every revision of Docker's base image has.
func baseAptHosts() []string {
	return []string{"archive.ubuntu.com", "security.ubuntu.com", "ports.ubuntu.com", "download.docker.com"}
}

func isAptUpdate(c *shell.Command) bool {
	if c.Name != "apt-get" && c.Name != "apt" {
		return false
	}
	operands := c.Operands("-o", "-c", "-t")
	return len(operands) > 0 && operands[0].Text == "update"
}

func checkAptSources(p *pass) {
	for _, s := range p.steps {
		i := slices.IndexFunc(s.Commands, isAptUpdate)
		if i < 0 {
			continue
		}
		missing := slices.DeleteFunc(baseAptHosts(), func(host string) bool {
			refusal := p.blocked(host, httpsPort)
			return refusal == "" || refusal != "denied" && p.allowsOnSomePort(host)
		})
		if len(missing) > 0 {
			p.report(s.span(s.Commands[i].Range), "One blocked source fails the whole update. Allow every source of the base image.",
				"apt-get update cannot reach %s", words.And(missing))
		}
		return
	}
}

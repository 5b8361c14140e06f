package lint

import (
	"fmt"
	"slices"

	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/kitspec/netpolicy"
)

var networkPort = Rule{
	ID: "network-port", Severity: Warning, needs: cursorKit, enforced: forCursor, run: checkNetworkPort,
	Summary: "An allow entry pins a port",
	Reason:  "An entry without a port matches every port. One with a port stops matching when the host moves between HTTP and HTTPS.",
	Bad:     "kind: sandbox\nname: cursor\npermissions:\n  network:\n    allow: [\"archive.ubuntu.com:80\"]",
	Good:    "kind: sandbox\nname: cursor\npermissions:\n  network:\n    allow: [archive.ubuntu.com]",
}

func checkNetworkPort(p *pass) {
	for _, entry := range p.kit.Network.Allow {
		pattern, _ := netpolicy.Parse(entry.Value)
		if pattern.Port() == 0 {
			continue
		}
		why := "A Cursor kit's entries carry no port, so that they match every port."
		if slices.Contains(baseAptHosts(), pattern.Host()) && pattern.Port() != httpsPort {
			why = "apt-get update fails as a whole once this mirror answers on HTTPS."
		}
		p.report(entry.Span(), fmt.Sprintf(`%s Drop ":%d".`, why, pattern.Port()), "%s pins a port", words.Quote(entry.Value))
	}
}

package lint

import "github.com/cursorkit/cursorkit/kitspec"

var skipIfEnv = Rule{
	ID: "skip-if-env", Severity: Note, run: checkSkipIfEnv,
	Summary: "oauth.skipIfEnv does nothing",
	Reason:  "In v2 sbx never reads the host's variables. A bound API key wins, and OAuth is the fallback.",
	Bad:     "credentials:\n  - service: acme\n    oauth:\n      passthrough: true\n      skipIfEnv: [ACME_API_KEY]",
	Good:    "credentials:\n  - service: acme\n    oauth:\n      passthrough: true",
}

func checkSkipIfEnv(p *pass) {
	for _, c := range p.kit.Credentials {
		if c.OAuth != nil && len(c.OAuth.SkipIfEnv) > 0 {
			list := kitspec.Loc(node(c.OAuth.SkipIfEnv[0].Loc).Parent.Ref())
			p.report(list.Key(), "A bound API key wins without it. Delete it.", "skipIfEnv does nothing in v2")
		}
	}
}

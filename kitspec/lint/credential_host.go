package lint

import (
	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/kitspec"
)

var credentialHost = Rule{
	ID: "credential-host", Severity: Warning, needs: wholeSpec, enforced: forCursor, run: checkCredentialHosts,
	Summary: "A credential's host is denied, or an OAuth host is not allowed",
	Reason:  "The request is blocked before the proxy can sign it. sbx does not check either case.",
	Bad: "permissions:\n  network:\n    allow: [api.example.com]\n    deny: [\"*.example.com\"]\n" +
		"credentials:\n  - service: acme\n    apiKey:\n      inject: [{domain: api.example.com, scheme: bearer}]",
	Good: "permissions:\n  network:\n    allow: [api.example.com]\n    deny: [ads.example.com]\n" +
		"credentials:\n  - service: acme\n    apiKey:\n      inject: [{domain: api.example.com, scheme: bearer}]",
}

func checkCredentialHosts(p *pass) {
	refusal := func(host kitspec.Text) string {
		pattern, err := kitspec.ParseCredentialHost(host.Value)
		if err != nil {
			return ""
		}
		return p.refusal(p.policy.DecideAll(pattern))
	}
	help := map[string]string{
		"denied":      "Deny beats allow: narrow the entry in permissions.network.deny.",
		"not allowed": "A credential allows nothing by itself: add the host to permissions.network.allow.",
	}
	for _, c := range p.kit.Credentials {
		if c.APIKey != nil {
			for _, rule := range c.APIKey.Inject {
				// One that is merely not allowed is the loader's inject-host.
				if why := refusal(rule.Domain); why == "denied" {
					p.report(rule.Domain.Span(), help[why], "the key is injected on %s, which is denied", words.Quote(rule.Domain.Value))
				}
			}
		}
		if c.OAuth != nil {
			for _, host := range c.OAuth.Hosts() {
				if why := refusal(host); why != "" {
					p.report(host.Span(), help[why], "sign-in needs %s, which is %s", words.Quote(host.Value), why)
				}
			}
		}
	}
}

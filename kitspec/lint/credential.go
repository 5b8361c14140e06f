package lint

import "github.com/cursorkit/cursorkit/kitspec"

var credentialRules = []*Rule{
	&credentialHost, &credentialMechanism, &serviceName, &credentialAddress, &injectShadowed, &injectWildcard, &injectBasic,
	&apiKeyUnset, &oauthOnMixin, &oauthPassthrough, &credentialPlaceholder, &secretArg, &pastedSecret, &reservedVariable,
}

// acmeKey starts an example. Inject rules follow it.
const acmeKey = "credentials:\n  - service: acme\n    apiKey:\n      name: ACME_API_KEY\n      proxyManaged: true\n      inject:\n"

// acmeOAuth starts an example. More fields of oauth follow it.
const acmeOAuth = "credentials:\n  - service: acme\n    oauth:\n      tokenEndpoint: {host: auth.example.com, path: /token}\n"

func injectRules(c kitspec.Credential) []kitspec.Inject {
	if c.APIKey == nil {
		return nil
	}
	return c.APIKey.Inject
}

func oauthHosts(c kitspec.Credential) []kitspec.Text {
	if c.OAuth == nil {
		return nil
	}
	return c.OAuth.Hosts()
}

// routedHosts returns every host that the credential names.
func routedHosts(c kitspec.Credential) []kitspec.Text {
	hosts := oauthHosts(c)
	for _, rule := range injectRules(c) {
		hosts = append(hosts, rule.Domain)
	}
	return hosts
}

package lint

var cursorRules = []*Rule{
	&cursorCredential, &cursorProxyManaged, &cursorCredentialFile, &cursorTokenVariable, &cursorCredentialStore,
	&cursorHosts, &cursorTrust, &cursorHTTP1, &cursorEntrypoint,
}

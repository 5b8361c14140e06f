package lint

// rules is every rule, in the order of the documentation.
var rules = []*Rule{
	&yamlSyntax, &limit, &schemaVersion, &unknownField, &wrongType, &missingField, &invalidValue,
	&argReference, &argValue, &filesTree, &notImplemented,

	&agentName,

	&networkPort, &aptSources,

	&apiKeyUnnamed, &injectNothing, &injectHost, &credentialHost, &skipIfEnv,

	&cursorCredential, &cursorProxyManaged, &cursorCredentialFile, &cursorTokenVariable, &cursorCredentialStore,
	&cursorHosts, &cursorTrust, &cursorHTTP1, &cursorEntrypoint,
}

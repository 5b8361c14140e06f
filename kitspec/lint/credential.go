package lint

var credentialRules = []*Rule{&credentialHost}

package lint

var grammarRules = []*Rule{&skipIfEnv}

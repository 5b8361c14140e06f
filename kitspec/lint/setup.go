package lint

var setupRules = []*Rule{}

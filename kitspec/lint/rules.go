package lint

import "slices"

// rules is every rule, in the order of the documentation.
var rules = slices.Concat(loaderRules, grammarRules, networkRules, credentialRules, setupRules, imageRules, compositionRules, cursorRules)

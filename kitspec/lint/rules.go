package lint

// groups is every rule by subject, in the order of the documentation.
var groups = []struct {
	name  string
	rules []*Rule
}{
	{"Loader", loaderRules},
	{"Grammar", grammarRules},
	{"Network", networkRules},
	{"Credentials", credentialRules},
	{"Setup", setupRules},
	{"Image", imageRules},
	{"Composition", compositionRules},
	{"Descriptor", descriptorRules},
	{"Cursor", cursorRules},
	{"Comments", []*Rule{&unknownIgnore, &unusedIgnore}},
}

var rules = func() (all []*Rule) {
	for _, group := range groups {
		all = append(all, group.rules...)
	}
	return all
}()

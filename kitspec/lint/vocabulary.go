package lint

import (
	"regexp"
	"strings"
	"sync"
)

// stepWord leaves out a host or a file that advice names, such as step.example.com.
var stepWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` step((?:s|'s)?[,.:]?(?: |$))`) })

// inOwnTerms puts text that is written for v2 into the words of the kit's grammar.
func (p *pass) inOwnTerms(text string) string {
	if !p.isV3() {
		return text
	}
	if strings.Contains(text, " step") {
		text = stepWord().ReplaceAllString(text, " hook$1")
	}
	return strings.NewReplacer(
		"permissions.network", string(p.network.phase),
		"setup.files", "the lifecycle's files list",
		"onlyIfMissing: true", "overwrite: false",
		"onlyIfMissing", "overwrite: false",
		"sourceURL", "sourceUrl",
		"sandbox kit", "workload",
	).Replace(text)
}

// either is for advice that differs by more than a name.
func (p *pass) either(before, v3 string) string {
	if p.isV3() {
		return v3
	}
	return before
}

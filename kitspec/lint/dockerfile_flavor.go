package lint

import (
	"strings"

	"github.com/cursorkit/cursorkit/internal/shell"
	"github.com/cursorkit/cursorkit/internal/words"
)

var dockerfileFlavor = Rule{
	ID: "dockerfile-flavor", Severity: Warning, needs: beforeV3, run: checkDockerfileFlavor,
	Summary: "The image's flavor label is not the kit's name",
	Reason:  "The label says which agent an image holds, and publishing compares it with the kit's name.",
	Bad:     builtExample + "LABEL " + flavorLabel + "=egret",
	Good:    builtExample + "LABEL " + flavorLabel + "=heron",
}

func checkDockerfileFlavor(p *pass) {
	d, name := p.image.dockerfile, p.kit.Name
	if d == nil || name.Value == "" || name.IsPending() {
		return
	}
	help := "Set " + flavorLabel + "=" + words.Quote(name.Value) + "."
	switch flavor := d.final.flavor; {
	case flavor.at == nil && p.image.base.isTemplate():
		p.report(d.span(d.final.from, ""), help, "the image keeps the flavor label of its base").Severity = Note
	case flavor.at != nil && flavor.value != name.Value && !strings.Contains(flavor.value, shell.Unknown):
		p.report(d.span(flavor.at, flavorLabel), help, "the image's flavor is %s, and the kit is called %s", words.Quote(flavor.value), words.Quote(name.Value))
	}
}

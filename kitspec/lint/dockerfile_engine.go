package lint

import (
	"slices"

	"github.com/cursorkit/cursorkit/internal/words"
)

var dockerfileEngine = Rule{
	ID: "dockerfile-engine", Severity: Warning, run: checkDockerfileEngine,
	Summary: "The image asks for a Docker engine that it does not have",
	Reason:  "With the start-docker label, sbx starts dockerd in the sandbox. Only the templates with -docker in their name have it.",
	Bad:     builtExample + "LABEL " + startDockerLabel + "=true",
	Good:    imageExample + "FROM sbx/shell-docker-image\nLABEL " + startDockerLabel + "=true",
}

func checkDockerfileEngine(p *pass) {
	d, base := p.image.dockerfile, p.image.base
	if d == nil || p.isMixinKit() || d.final.startDocker.value != "true" {
		return
	}
	isPlainTemplate := base.repository == "sbx/shell-image" || base.repository == "docker/sandbox-templates" && base.tag != "" && !hasWholeWord(base.tag, "docker")
	signs := []string{"dockerd", "containerd", "docker-ce", "get.docker.com", "download.docker.com", "dind", "moby"}
	installs := slices.ContainsFunc(signs, p.image.mentions) || slices.ContainsFunc(d.runs, func(run *buildRun) bool { return hasWholeWord(run.source, "docker") })
	if (isPlainTemplate || base.isOfficial()) && !installs {
		p.report(d.span(d.final.startDocker.at, startDockerLabel), "Drop the label, or start from a template with Docker, such as sbx/shell-docker-image.",
			"the label asks sbx to start Docker, and %s has no engine", words.Quote(d.final.root.base))
	}
}

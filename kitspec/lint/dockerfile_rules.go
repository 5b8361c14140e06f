package lint

import (
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/shell"
	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/kitspec"
)

const (
	// imageExample starts an example of a kit with a Dockerfile, and builtExample adds its FROM.
	imageExample = "kind: sandbox\nname: heron\nsandbox:\n  image: example/heron-image:1.0.0\n  entrypoint: [/usr/local/bin/heron]\n-- Dockerfile --\n"
	builtExample = imageExample + "FROM sbx/shell-image\n"
)

var dockerfileSyntax = Rule{
	ID: "dockerfile-syntax", Severity: Error, run: checkDockerfileSyntax,
	Summary: "The Dockerfile cannot be read",
	Reason:  "BuildKit refuses it, or it is past the limit of 1 MiB or 100,000 words, so the image cannot be built.",
	Bad:     builtExample + "CPY heron /usr/local/bin/",
	Good:    builtExample + "COPY heron /usr/local/bin/",
}

func checkDockerfileSyntax(p *pass) {
	if e := p.image.unreadable; e != nil {
		p.report(e.at, "", "the image cannot be built: %s", e.message)
	}
}

var dockerfileUnused = Rule{
	ID: "dockerfile-unused", Severity: Warning, run: checkDockerfileUnused,
	Summary: "The kit does not run the image that its Dockerfile builds",
	Reason:  "sbx builds nothing. A mixin has no image, and a sandbox kit runs the one that sandbox.image names.",
	Bad:     "kind: mixin\n-- Dockerfile --\nFROM sbx/shell-image",
	Good:    builtExample,
}

func checkDockerfileUnused(p *pass) {
	image := p.kit.Sandbox.Image
	switch name, _ := parseImageName(image.Value); {
	case p.in.Dockerfile == nil:
	case p.kit.Kind.Value == kitspec.KindMixin:
		p.report(p.kit.Kind.Span(), "Move its steps to setup.install, or make this a sandbox kit.", "a mixin has no image, so its Dockerfile is never used")
	case p.image.dockerfile != nil && (name.isTemplate() || name.isOfficial()):
		p.report(image.Span(), "Name the image that the build is pushed to.", "the kit runs %s, and not the image that its Dockerfile builds", words.Quote(image.Value))
	}
}

var dockerfilePipe = Rule{
	ID: "dockerfile-pipe", Severity: Warning, run: checkDockerfilePipes,
	Summary: "A RUN line hides a failed download",
	Reason:  "A shell that reads nothing exits 0, so the build succeeds and the image lacks what was to be installed.",
	Bad:     builtExample + "RUN curl -fsSL https://example.com/install.sh | bash",
	Good:    builtExample + "SHELL [\"/bin/bash\", \"-o\", \"pipefail\", \"-c\"]\nRUN curl -fsSL https://example.com/install.sh | bash",
}

func checkDockerfilePipes(p *pass) {
	if p.image.dockerfile == nil {
		return
	}
	for _, run := range p.image.dockerfile.runs {
		for _, hidden := range run.HiddenDownloadFailures() {
			help := "Download to a file, then run that."
			if hidden.Piped {
				help = `Put SHELL ["/bin/bash", "-o", "pipefail", "-c"] above it, or download to a file first.`
			}
			p.report(run.span(hidden.Download.Range), help, "if this download fails, %s still succeeds and so does the build", hidden.Into.Name)
		}
	}
}

var dockerfileRoot = Rule{
	ID: "dockerfile-root", Severity: Warning, run: checkDockerfileRoot,
	Summary: "The image runs as root",
	Reason:  "sbx expects the user agent, uid 1000, and publishing refuses an image that ends as root.",
	Bad:     builtExample + "USER root\nCOPY heron /usr/local/bin/",
	Good:    builtExample + "USER root\nCOPY heron /usr/local/bin/\nUSER agent",
}

func checkDockerfileRoot(p *pass) {
	d := p.image.dockerfile
	if d == nil {
		return
	}
	switch user, _, _ := strings.Cut(d.final.user.value, ":"); {
	case user == "root" || user == "0":
		p.report(d.span(d.final.user.at, ""), "End with USER agent.", "the image ends as root")
	case d.final.user.at == nil && p.image.base.isOfficial():
		p.report(d.span(d.final.root.from, ""), "Add the user agent, uid 1000, and end with USER agent.",
			"the image runs as root, as %s does", words.Quote(d.final.root.base))
	}
}

var dockerfileLink = Rule{
	ID: "dockerfile-link", Severity: Warning, run: checkDockerfileLinks,
	Summary: "COPY --link writes under /home",
	Reason:  "--link makes the destination's parent directories anew, which resets the owner and mode of /home and /home/agent.",
	Bad:     builtExample + "COPY --link --chown=1000:1000 heron /home/agent/bin/",
	Good:    builtExample + "COPY --chown=1000:1000 heron /home/agent/bin/",
}

func checkDockerfileLinks(p *pass) {
	d := p.image.dockerfile
	if d == nil {
		return
	}
	for _, c := range d.copies {
		inHome := strings.HasPrefix(c.destination, "/home/")
		if c.link && inHome && c.stage.root == d.final.root {
			p.report(d.span(c.at, "--link"), "Drop --link.", "--link resets the owner and mode of the directories under /home that lead here")
		}
	}
}

var dockerfileFlavor = Rule{
	ID: "dockerfile-flavor", Severity: Warning, run: checkDockerfileFlavor,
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

var dockerfileEngine = Rule{
	ID: "dockerfile-engine", Severity: Warning, run: checkDockerfileEngine,
	Summary: "The image asks for a Docker engine that it does not have",
	Reason:  "With the start-docker label, sbx starts dockerd in the sandbox. Only the templates with -docker in their name have it.",
	Bad:     builtExample + "LABEL " + startDockerLabel + "=true",
	Good:    imageExample + "FROM sbx/shell-docker-image\nLABEL " + startDockerLabel + "=true",
}

func checkDockerfileEngine(p *pass) {
	d, base := p.image.dockerfile, p.image.base
	if d == nil || d.final.startDocker.value != "true" {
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

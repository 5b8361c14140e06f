package release

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/image"
	"github.com/cursorkit/cursorkit/internal/kitcheck"
	"github.com/cursorkit/cursorkit/internal/store"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/lint"
)

// Options describe a release.
type Options struct {
	To       store.Namespace
	Tags     []string // "latest" if empty
	PinImage bool     // name the image by digest in the published spec
	Build    BuildOptions
}

// Plan is what a release will write, and which kits it refuses.
type Plan struct {
	Findings []lint.Finding // of all the kits

	opts Options
	kits []plannedKit
}

type plannedKit struct {
	Kit
	refusal      error
	build        *image.Request // nil if there is no image to build
	imageRefs    []store.Ref
	artifactRefs []store.Ref
}

// Plan lints the kits and checks all else that needs no build or write.
// A problem with one kit goes into the plan as its refusal; an error refuses them all.
func (p *Publisher) Plan(kits []Kit, opts Options) (*Plan, error) {
	plan := &Plan{opts: opts}
	claimed := map[string]Kit{}
	for _, k := range kits {
		planned := plannedKit{Kit: k}
		findings := kitcheck.Lint(k.Source, k.Spec, kitcheck.Options{})
		plan.Findings = append(plan.Findings, findings...)
		if planned.refusal = checkFindings(findings); planned.refusal == nil {
			planned.refusal = planned.prepare(opts)
		}
		plan.kits = append(plan.kits, planned)
		if k.Spec.Name.Value == "" {
			continue
		}
		if first, taken := claimed[k.ArtifactName()]; taken {
			return nil, fmt.Errorf("%s and %s are both named %q, so they would be published to the same place; rename one, or leave it out",
				first.Source.Label, k.Source.Label, k.Spec.Name.Value)
		}
		claimed[k.ArtifactName()] = k
	}
	return plan, nil
}

func checkFindings(findings []lint.Finding) error {
	var broken []string
	for _, finding := range findings {
		if (finding.Severity == lint.Error || finding.Enforced) && !slices.Contains(broken, finding.Rule) {
			broken = append(broken, finding.Rule)
		}
	}
	if len(broken) == 0 {
		return nil
	}
	return fmt.Errorf("it breaks rules that publish enforces (%s); fix those findings first", strings.Join(broken, ", "))
}

func (k *plannedKit) prepare(opts Options) (err error) {
	if k.artifactRefs, err = Tagged(opts.To, k.ArtifactName(), opts.Tags); err != nil {
		return err
	}
	// A mixin runs in another kit's image.
	if k.Spec.Kind.Value != kitspec.KindSandbox {
		return nil
	}
	if k.build, err = buildRequest(k.Kit, opts.Build); err != nil || k.build == nil {
		return err
	}
	if !k.Source.InDirectory(k.Spec.Name.Value) {
		dir, _ := filepath.Abs(k.Source.WorkTree())
		return fmt.Errorf("a kit with a Dockerfile must sit in a directory of its own name, but %q is in %q; rename one of them", k.Spec.Name.Value, filepath.Base(dir))
	}
	if !k.Spec.Sandbox.Image.IsSet() {
		return errors.New("the kit has a Dockerfile but no sandbox.image; add one, and publish will keep it pointing at the image")
	}
	k.imageRefs, err = Tagged(opts.To, k.ImageName(), opts.Tags)
	return err
}

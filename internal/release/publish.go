package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/cursorkit/cursorkit/internal/image"
	"github.com/cursorkit/cursorkit/internal/store"
)

// Outcome is what became of one kit. After a failure it still shows what was written.
type Outcome struct {
	Kit      string   `json:"kit"` // its reference
	Name     string   `json:"name"`
	Image    *Image   `json:"image,omitempty"`
	Artifact *Written `json:"artifact,omitempty"`
	// SandboxImage is the published spec's sandbox.image, if that differs from the source's.
	SandboxImage string `json:"sandboxImage,omitempty"`
	Error        string `json:"error,omitempty"`
}

// Run carries out the plan, and calls done as each kit finishes. One kit's
// failure does not stop the others; only cancellation is returned.
func (p *Publisher) Run(ctx context.Context, plan *Plan, done func(Outcome)) error {
	for _, k := range plan.kits {
		outcome := Outcome{Kit: k.Source.Label, Name: k.Spec.Name.Value}
		err := k.refusal
		if err == nil {
			err = p.withJob(ctx, k.Kit, func(j job) error { return j.publish(ctx, k, plan.opts, &outcome) })
		}
		if err != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			outcome.Error = err.Error()
		}
		done(outcome)
	}
	return nil
}

// publish builds and packs before it writes anything, and writes the image
// before the kit, so a kit never names an image that is missing.
func (j job) publish(ctx context.Context, k plannedKit, opts Options, outcome *Outcome) (err error) {
	var built *image.Result
	spec, renamed := k.Spec.Source, ""
	if k.build != nil {
		if built, err = j.build(ctx, opts.Build.Builder, *k.build); err != nil {
			return err
		}
		if renamed, err = j.publishedImage(k, opts, built); err != nil {
			return err
		}
	}
	if opts.PinImage && (built == nil || opts.To.Local()) {
		j.progress(k.Kit, "nothing to pin: no image of this kit goes to a registry")
	}
	if renamed != "" {
		if spec, err = k.Spec.WithImage(renamed); err != nil {
			return fmt.Errorf("cannot set sandbox.image to %s: %w", renamed, err)
		}
		j.progress(k.Kit, "changing sandbox.image from %s to %s, in the published copy only", k.Spec.Sandbox.Image.Value, renamed)
	}
	packed, err := j.pack(ctx, spec)
	if err != nil {
		return err
	}
	if built != nil {
		written, err := j.writeImage(ctx, built.Index, k.imageRefs)
		if err != nil {
			return err
		}
		if outcome.Image, err = describeImage(built, written); err != nil {
			return err
		}
	}
	if outcome.Artifact, err = j.writeArtifact(ctx, packed, k.artifactRefs); err == nil {
		outcome.SandboxImage = renamed
	}
	return err
}

// publishedImage returns what sandbox.image has to become, or "" if it can stay.
func (j job) publishedImage(k plannedKit, opts Options, built *image.Result) (string, error) {
	if opts.To.Local() {
		return "", nil
	}
	digest, err := built.Index.Digest()
	if err != nil {
		return "", err
	}
	names := []string{k.imageRefs[0].Repository.String() + "@" + digest.String()}
	preferred := names[0]
	if !opts.PinImage {
		preferred = k.imageRefs[0].String()
		for _, ref := range k.imageRefs {
			names = append(names, ref.String())
		}
	}
	if current, err := store.ParseRef(j.Client, k.Spec.Sandbox.Image.Value); err == nil && slices.Contains(names, current.String()) {
		return "", nil
	}
	return preferred, nil
}

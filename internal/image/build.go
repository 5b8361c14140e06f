// Package image builds container images from a Dockerfile: natively when the
// result is certain to match BuildKit's, and through an installed engine otherwise.
package image

import (
	"context"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Request describes one build, for every platform at once.
type Request struct {
	Dockerfile string // path on disk
	Context    string // path on disk
	Target     string // stage to build; the last by default
	BuildArgs  map[string]string
	Platforms  []v1.Platform // DefaultPlatforms when empty
	Created    time.Time     // the image's creation time; the Unix epoch when zero
	// WorkDir is a scratch directory that the caller owns. The Result is valid until it is removed.
	WorkDir string
	// Progress, when set, receives one line per step. Calls never overlap.
	Progress func(string)
}

// Result is a built image and what went into it.
type Result struct {
	Index     v1.ImageIndex
	Builder   string  // the Name of the builder that made it
	Bases     []Input // images named by FROM or COPY --from, sorted
	Downloads []Input // URLs fetched by ADD, sorted, without any user name or password
}

// Input is something a build fetched, and the digest it had.
type Input struct {
	Name   string // an image reference or a URL
	Digest v1.Hash
}

// Builder turns a Dockerfile into an index with one image per platform.
type Builder interface {
	Name() string
	Build(ctx context.Context, req Request) (*Result, error)
}

// DefaultPlatforms returns the platforms built when a Request names none.
func DefaultPlatforms() []v1.Platform {
	return []v1.Platform{{OS: "linux", Architecture: "amd64"}, {OS: "linux", Architecture: "arm64"}}
}

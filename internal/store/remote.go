package store

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	orasremote "oras.land/oras-go/v2/registry/remote"

	"github.com/cursorkit/cursorkit/internal/registry"
)

type remoteRepository struct {
	client *registry.Client
	name   name.Repository
}

func (r *remoteRepository) String() string { return registry.RepositoryName(r.name) }

// call runs f against the registry and rewords its failure.
func (r *remoteRepository) call(ctx context.Context, f func(*orasremote.Repository) error) error {
	repo, err := r.client.Repository(ctx, r.name)
	if err == nil {
		err = f(repo)
	}
	return registry.Explain(r.name.Registry, err)
}

func (r *remoteRepository) Resolve(ctx context.Context, tagOrDigest string) (desc ocispec.Descriptor, err error) {
	err = r.call(ctx, func(repo *orasremote.Repository) error {
		if desc, err = repo.Resolve(ctx, tagOrDigest); registry.IsNotFound(err) {
			return fmt.Errorf("%w in the registry; check the name and the tag", ErrNotFound)
		}
		return err
	})
	return desc, err
}

func (r *remoteRepository) Fetch(ctx context.Context, desc ocispec.Descriptor) (body io.ReadCloser, err error) {
	err = r.call(ctx, func(repo *orasremote.Repository) error {
		if body, err = repo.Fetch(ctx, desc); registry.IsNotFound(err) {
			return fmt.Errorf("%s is missing from the registry", desc.Digest)
		}
		return err
	})
	return body, err
}

func (r *remoteRepository) Put(ctx context.Context, desc ocispec.Descriptor, open func() (io.ReadCloser, error)) error {
	return r.call(ctx, func(repo *orasremote.Repository) error {
		return r.client.RestartUploads(ctx, func() error {
			if exists, err := repo.Exists(ctx, desc); exists || err != nil {
				return err
			}
			body, err := open()
			if err != nil {
				return err
			}
			defer body.Close()
			return repo.Push(ctx, desc, body)
		})
	})
}

// PutImage mounts the layers that came from the same registry.
func (r *remoteRepository) PutImage(ctx context.Context, index v1.ImageIndex) (ocispec.Descriptor, error) {
	desc, err := partial.Descriptor(index)
	if err == nil {
		err = remote.WriteIndex(r.name.Digest(desc.Digest.String()), index, r.client.RemoteOptions(ctx)...)
	}
	if err != nil {
		return ocispec.Descriptor{}, registry.Explain(r.name.Registry, err)
	}
	return describe(desc), nil
}

func (r *remoteRepository) Tag(ctx context.Context, desc ocispec.Descriptor, tag string) error {
	return r.call(ctx, func(repo *orasremote.Repository) error {
		err := repo.Tag(ctx, desc, tag)
		if err == nil || errors.Is(err, context.Canceled) {
			return err
		}
		// A registry with immutable tags refuses even the digest the tag already has.
		if current, resolveErr := repo.Resolve(ctx, tag); resolveErr == nil && current.Digest == desc.Digest {
			return nil
		}
		return err
	})
}

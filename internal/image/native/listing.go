package native

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/cursorkit/cursorkit/internal/image/layerfs"
)

// remember caches a new layer's listing, so that checking the image once it is
// published does not download the layer. A failure costs only that download.
func (b *build) remember(ctx context.Context, l *layer, write func(io.Writer) error) {
	if b.store.Dir == "" {
		return
	}
	store := &layerfs.Store{Dir: b.store.Dir}
	if view, err := store.View([]v1.Layer{rewritten{l, l.diffID, write}}); err == nil {
		_, _ = view.ReadDir(ctx, "/")
	}
}

// rewritten yields a layer's plain tar by writing it again, which is far quicker than decompressing it.
type rewritten struct {
	v1.Layer
	diffID v1.Hash
	write  func(io.Writer) error
}

func (l rewritten) Compressed() (io.ReadCloser, error) {
	r, w := io.Pipe()
	go func() {
		sum := sha256.New()
		err := l.write(io.MultiWriter(w, sum))
		if err == nil && digestOf(sum) != l.diffID {
			err = errors.New("a file changed during the build")
		}
		w.CloseWithError(err)
	}()
	return r, nil
}

package native

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/pgzip"

	"github.com/cursorkit/cursorkit/internal/image/layerfs"
)

// The level and the block size decide a layer's digest. The number of cores does not.
// Level 3 is the fastest whose layers are within about a tenth of the size of BuildKit's.
const (
	gzipLevel     = 3
	gzipBlockSize = 1 << 20
	maxGzipBlocks = 4
)

var errChanged = errors.New("the file changed during the build")

// layer is a compressed layer in the scratch directory.
type layer struct {
	file           string
	size           int64
	digest, diffID v1.Hash
	draft          *layerfs.Draft
}

// Draft implements layerfs.Drafted, which spares image checks from unpacking the layer again.
func (l *layer) Draft() *layerfs.Draft { return l.draft }

func (l *layer) Digest() (v1.Hash, error)            { return l.digest, nil }
func (l *layer) DiffID() (v1.Hash, error)            { return l.diffID, nil }
func (l *layer) Size() (int64, error)                { return l.size, nil }
func (l *layer) MediaType() (types.MediaType, error) { return types.OCILayer, nil }
func (l *layer) Compressed() (io.ReadCloser, error)  { return os.Open(l.file) }

func (l *layer) Uncompressed() (io.ReadCloser, error) {
	full, err := partial.CompressedToLayer(l)
	if err != nil {
		return nil, err
	}
	return full.Uncompressed()
}

// layerOf writes a draft out. Platforms that add the very same files share the work.
func (b *build) layerOf(ctx context.Context, draft *layerfs.Draft) (*layer, error) {
	key := sha256.New()
	first := map[*layerfs.Entry]string{}
	var contents []layerfs.Content
	for name, e := range draft.All() {
		attributes := *e
		attributes.Content = nil
		_, _ = fmt.Fprintf(key, "%q %q %#v %p\n", name, first[e], attributes, e.Content)
		first[e] = name
		contents = append(contents, e.Content)
	}
	return b.layers.do(string(key.Sum(nil)), func() (*layer, error) {
		local, err := b.extract(ctx, contents)
		if err != nil {
			return nil, err
		}
		write := func(w io.Writer) error { return writeTar(ctx, w, draft, local) }
		l, err := b.compress(write)
		if err != nil {
			return nil, err
		}
		l.draft = draft
		b.store.Remember(ctx, l.digest, func(w io.Writer) error {
			// Writing the tar again is far quicker than decompressing it.
			sum := sha256.New()
			if err := write(io.MultiWriter(w, sum)); err != nil || digestOf(sum) != l.diffID {
				return cmp.Or(err, errChanged)
			}
			return nil
		})
		return l, nil
	})
}

// extract brings files that are copied from other images onto the disk, in one pass per layer.
func (b *build) extract(ctx context.Context, contents []layerfs.Content) (local map[layerfs.Content]layerfs.Content, err error) {
	s, err := b.newSpool()
	if err != nil {
		return nil, err
	}
	defer s.close(&err)
	local = map[layerfs.Content]layerfs.Content{}
	return local, layerfs.Extract(ctx, contents, func(c layerfs.Content, r io.Reader) (err error) {
		local[c], err = s.add(r)
		return err
	})
}

// compress takes both digests while it writes, so the layer is never read back for them.
func (b *build) compress(write func(io.Writer) error) (_ *layer, err error) {
	s, err := b.newSpool()
	if err != nil {
		return nil, err
	}
	defer s.close(&err)
	digest, diffID := sha256.New(), sha256.New()
	zw, err := pgzip.NewWriterLevel(io.MultiWriter(s.file, digest), gzipLevel)
	if err != nil {
		return nil, err
	}
	if err := zw.SetConcurrency(gzipBlockSize, min(runtime.GOMAXPROCS(0), maxGzipBlocks)); err != nil {
		return nil, err
	}
	buffered := bufio.NewWriterSize(io.MultiWriter(zw, diffID), 64<<10)
	if err := cmp.Or(write(buffered), buffered.Flush(), zw.Close()); err != nil {
		return nil, err
	}
	size, err := s.file.Seek(0, io.SeekCurrent)
	return &layer{file: s.file.Name(), size: size, digest: digestOf(digest), diffID: digestOf(diffID)}, err
}

func writeTar(ctx context.Context, w io.Writer, draft *layerfs.Draft, local map[layerfs.Content]layerfs.Content) error {
	tw := tar.NewWriter(w)
	buf := make([]byte, layerfs.BufferSize)
	written := map[*layerfs.Entry]string{}
	for name, e := range draft.All() {
		h := header(name[1:], e)
		if first, ok := written[e]; ok {
			h.Typeflag, h.Linkname, h.Size = tar.TypeLink, first, 0
		} else if e.Type == tar.TypeReg {
			written[e] = h.Name
		}
		err := tw.WriteHeader(h)
		if err == nil && h.Size > 0 {
			content := e.Content
			if onDisk := local[content]; onDisk != nil {
				content = onDisk
			}
			err = writeContent(ctx, tw, content, h.Size, buf)
		}
		if err != nil {
			return fmt.Errorf("adding %q: %w", name, err)
		}
	}
	return tw.Close()
}

func writeContent(ctx context.Context, w io.Writer, content layerfs.Content, size int64, buf []byte) error {
	r, err := content.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	n, err := io.CopyBuffer(w, layerfs.Cancellable(ctx, r), buf)
	if err == nil && n != size {
		return errChanged
	}
	return err
}

func header(name string, e *layerfs.Entry) *tar.Header {
	h := &tar.Header{
		Typeflag: e.Type, Name: name, Linkname: e.Link, Size: e.Size, Mode: e.Mode, Uid: e.UID, Gid: e.GID,
		ModTime: time.Unix(e.ModTime, 0), Devmajor: e.Major, Devminor: e.Minor,
	}
	if e.IsDir() {
		h.Name += "/"
	}
	if e.Capability != "" {
		h.PAXRecords = map[string]string{layerfs.CapabilityRecord: e.Capability}
	}
	return h
}

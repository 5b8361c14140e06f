package layerfs

import (
	"bytes"
	"context"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/gzip"

	"github.com/cursorkit/cursorkit/internal/atomicfile"
)

const listingVersion = 2

// listing is the cache's format: gob inside gzip, whose checksum catches damage.
type listing struct {
	Version int
	Digest  string
	Records []record
}

// CacheDir returns the user's directory for Store.Dir, or "" if there is none.
func CacheDir() string {
	dir := os.Getenv("CURSORKIT_CACHE_DIR")
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(user, "cursorkit")
	}
	return filepath.Join(dir, "layers")
}

func (s *Store) path(digest v1.Hash) string {
	return filepath.Join(s.Dir, digest.Algorithm+"-"+digest.Hex)
}

func (s *Store) load(digest v1.Hash) ([]record, bool) {
	if s.Dir == "" {
		return nil, false
	}
	f, err := os.Open(s.path(digest))
	if err != nil {
		return nil, false
	}
	defer f.Close()
	zr, err := gzip.NewReader(f)
	if err != nil {
		return nil, false
	}
	data, err := io.ReadAll(zr)
	if err != nil {
		return nil, false
	}
	var l listing
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&l)
	return l.Records, err == nil && l.Version == listingVersion && l.Digest == digest.String()
}

// Remember caches the listing of a new layer, whose tar write produces, so that checking the image
// once it is published does not download the layer. A failure costs only that download.
func (s *Store) Remember(ctx context.Context, digest v1.Hash, write func(io.Writer) error) {
	if _, known := s.load(digest); known || s.Dir == "" {
		return
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(write(w)) }()
	if records, err := listRecords(func(visit visitor) error { return scanTar(ctx, r, visit) }); err == nil {
		s.save(digest, records)
	}
}

// save ignores failure, which only costs the next build a read.
func (s *Store) save(digest v1.Hash, records []record) {
	if s.Dir == "" || os.MkdirAll(s.Dir, 0o700) != nil {
		return
	}
	var buf bytes.Buffer
	zw := gzip.NewWriter(&buf)
	if gob.NewEncoder(zw).Encode(listing{listingVersion, digest.String(), records}) == nil && zw.Close() == nil {
		_ = atomicfile.Write(s.path(digest), buf.Bytes(), 0o600)
	}
}

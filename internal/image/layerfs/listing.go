package layerfs

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

const (
	maxLayerEntries = 5_000_000
	maxNameBytes    = 4096
	maxKeptBytes    = 256 << 10
)

// record is one tar header of a layer. A listing is all of them, in order.
type record struct {
	Name  string
	Entry Entry
	Kept  bool // Data is the file's content
	Data  string
	// Program is set for an executable file that is not kept.
	Program *Program
}

// keep reports whether a file is asked for so often that its content belongs in the listing.
// A change here needs a new listingVersion.
func keep(name string, e Entry) bool {
	return e.Type == tar.TypeReg && e.Size <= maxKeptBytes &&
		(name == "/etc/passwd" || name == "/etc/group" || strings.HasPrefix(name, "/etc/apt/sources.list"))
}

// A visitor is shown each entry of a layer in turn.
type visitor func(index int, h *tar.Header, r io.Reader) error

func listRecords(scan func(visitor) error) ([]record, error) {
	var records []record
	head := make([]byte, headSize)
	err := scan(func(index int, h *tar.Header, r io.Reader) error {
		if index >= maxLayerEntries {
			return fmt.Errorf("it has more than %d entries", maxLayerEntries)
		}
		if max(len(h.Name), len(h.Linkname)) > maxNameBytes {
			return fmt.Errorf("it has a name longer than %d bytes", maxNameBytes)
		}
		rec := record{Name: path.Join("/", h.Name), Entry: NewEntry(h)}
		if keep(rec.Name, rec.Entry) {
			data, err := io.ReadAll(r)
			if err != nil {
				return err
			}
			rec.Kept, rec.Data = true, string(data)
		} else if rec.Entry.Type == tar.TypeReg && rec.Entry.Mode&0o111 != 0 {
			var err error
			if rec.Program, err = readProgram(r, rec.Entry.Size, head); err != nil {
				return err
			}
		}
		records = append(records, rec)
		return nil
	})
	return records, err
}

func scanTar(ctx context.Context, body io.Reader, visit visitor) error {
	raw := bufio.NewReaderSize(Cancellable(ctx, body), BufferSize)
	plain, err := Decompress(raw)
	if err != nil {
		return err
	}
	defer plain.Close()
	tr := tar.NewReader(plain)
	for index := 0; ; index++ {
		h, err := tr.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := visit(index, h, tr); err != nil {
			return err
		}
	}
	// A decompressor may have swallowed the error that ends the body, so read both out.
	_, err = io.Copy(io.Discard, io.MultiReader(plain, raw))
	return err
}

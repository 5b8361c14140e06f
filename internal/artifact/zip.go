package artifact

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
)

// OpenZip returns the kit in a ZIP file of the given size, without unpacking it.
func OpenZip(r io.ReaderAt, size int64) (fs.FS, error) { return openZip(r, size) }

func openZip(r io.ReaderAt, size int64) (*zip.Reader, error) {
	if size > maxArchiveSize {
		return nil, errors.New("it is over the limit of 1 GiB for a kit's files")
	}
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("it is not a readable ZIP file: %w", err)
	}
	var files, others budget
	seen := make(map[string]bool, len(archive.File))
	for _, f := range archive.File {
		name, limits := strings.TrimSuffix(f.Name, "/"), &others
		if strings.HasPrefix(name, "files/") {
			limits = &files
		}
		// The reader fails on an entry that outgrows the size it declares.
		if err := limits.admit(name, f.Mode(), int64(min(f.UncompressedSize64, math.MaxInt64))); err != nil {
			return nil, err
		}
		if strings.Contains(name, `\`) {
			return nil, fmt.Errorf("the entry %q has a backslash, which ZIP readers disagree on", name)
		}
		if seen[name] {
			return nil, fmt.Errorf("two entries claim the path %q", name)
		}
		seen[name] = true
	}
	if !seen[specName] && !seen["spec.yml"] {
		return nil, errors.New("it has no spec.yaml at its root; zip the kit's contents, not its directory")
	}
	return archive, nil
}

func extractZip(ctx context.Context, root *os.Root, r io.ReaderAt, size int64) error {
	archive, err := openZip(r, size)
	if err != nil {
		return err
	}
	for _, f := range archive.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Git would obey a config or hook restored there.
		if top, _, _ := strings.Cut(f.Name, "/"); f.Mode().IsDir() || strings.EqualFold(top, ".git") {
			continue
		}
		content, err := f.Open()
		if err != nil {
			return fmt.Errorf("cannot read %q: %w", f.Name, err)
		}
		if err := errors.Join(createFile(root, f.Name, f.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

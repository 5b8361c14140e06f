// Package kitspec loads Docker Sandboxes (sbx) kits.
//
// [Load] reads a kit from an [io/fs.FS] into one model, [Kit], and gives the
// verdict of Docker's own loader. Unlike that loader it reports every problem
// at once, and every value remembers where it was written, down to a byte
// inside a script. It reads schema versions 1 and 2, and the draft of 3.
//
// The package runs nothing and opens no connection.
package kitspec

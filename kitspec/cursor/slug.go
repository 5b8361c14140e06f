package cursor

import "strings"

// Slug returns the name of the directory in which Cursor keeps a workspace's
// state. Each run of characters outside A-Z, a-z and 0-9 becomes one dash, and
// dashes at either end go.
//
// The path is taken as written, whichever system it is from, so it should be
// absolute. Different paths can have the same slug, and a path with no ASCII
// letter or digit has an empty one.
func Slug(workspace string) string {
	return strings.Join(strings.FieldsFunc(workspace, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}), "-")
}

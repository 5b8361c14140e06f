//go:build !unix

package policy

import "io/fs"

// isPrivate holds because on Windows each user has a temporary directory of their own.
func isPrivate(fs.FileInfo) bool { return true }

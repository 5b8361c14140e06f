package shell

import "github.com/cursorkit/cursorkit/internal/words"

// Join returns the command line that a POSIX shell reads as exactly argv.
func Join(argv []string) string { return words.Shell(argv) }

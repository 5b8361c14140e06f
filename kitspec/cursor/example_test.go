package cursor_test

import (
	"fmt"

	"github.com/cursorkit/cursorkit/kitspec/cursor"
)

func ExampleSlug() {
	fmt.Println(cursor.Slug("/Users/me/My Project/.worktrees/fix_1"))
	fmt.Println(cursor.Slug(`C:\Users\Al\my_app`))
	// Output:
	// Users-me-My-Project-worktrees-fix-1
	// C-Users-Al-my-app
}

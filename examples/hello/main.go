// Hello is the example kit's agent. It says where it finds itself, and exits.
package main

import (
	"fmt"
	"os"
	"runtime"
)

func main() {
	fmt.Printf("hello from %s/%s, as uid %d\n", runtime.GOOS, runtime.GOARCH, os.Getuid())
}

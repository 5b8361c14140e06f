// Command decode is the least that any tool must do: decode each spec under a
// directory with yaml/v3, on one core.
package main

import (
	"log"
	"os"
	"path/filepath"
	"runtime"

	"go.yaml.in/yaml/v3"
)

func main() {
	runtime.GOMAXPROCS(1)
	specs, _ := filepath.Glob(filepath.Join(os.Args[1], "*", "*", "spec.yaml"))
	for _, spec := range specs {
		data, err := os.ReadFile(spec)
		if err == nil {
			err = yaml.Unmarshal(data, &map[string]any{})
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

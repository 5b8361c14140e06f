package loop

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed starter
var starter embed.FS

// Init writes a starter .agent folder in dir. It leaves every file that is there as it is.
func Init(dir string) (written, kept []string, err error) {
	p, err := openProject(dir)
	if err != nil {
		return nil, nil, err
	}
	defer p.root.Close()
	_, err = p.root.Lstat(tasksFile)
	hasTasks := err == nil
	written, kept = []string{}, []string{}
	err = fs.WalkDir(starter, "starter", func(path string, entry fs.DirEntry, err error) error {
		name := ".agent" + strings.TrimPrefix(path, "starter")
		// The sample's spec could be taken for that of the user's own first task.
		if err != nil || entry.IsDir() || hasTasks && strings.HasPrefix(name, ".agent/tasks/") {
			return err
		}
		text, err := starter.ReadFile(path)
		if err != nil {
			return err
		}
		isNew, err := p.create(name, string(text))
		if isNew {
			written = append(written, name)
		} else if err == nil {
			kept = append(kept, name)
		}
		return err
	})
	if err != nil { // half a folder would pass for a project
		for _, name := range written {
			_ = p.root.Remove(name)
		}
		return nil, nil, err
	}
	return written, kept, nil
}

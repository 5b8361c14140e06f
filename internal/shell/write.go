package shell

import "strings"

// A Write is a file that a script creates or changes.
type Write struct {
	Path   Word
	Append bool
}

func (t *tracer) write(file Word, appends bool) {
	if strings.HasPrefix(file.Text, "/dev/") {
		return
	}
	if !file.IsAbs() && !strings.HasPrefix(file.Text, Unknown) {
		if dir, set := t.vars.get("PWD"); set {
			file.Text = dir.Text + "/" + strings.TrimPrefix(file.Text, "./")
			if file.Computed == (Range{}) {
				file.Computed = dir.Computed
			}
		}
	}
	t.Writes = append(t.Writes, Write{file, appends})
}

func (t *tracer) writesOf(c *Command) {
	switch c.Name {
	case "tee", "touch":
		for _, file := range c.Operands() {
			t.write(file, c.Name == "tee" && c.HasFlag('a', "--append"))
		}
	case "cp", "mv", "install", "ln":
		if files := c.Operands("-m", "-o", "-g"); len(files) > 1 && !c.HasFlag('t', "--target-directory") {
			t.write(files[len(files)-1], false)
		}
	}
}

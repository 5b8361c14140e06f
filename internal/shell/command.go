package shell

import (
	"path"
	"slices"
	"strings"
)

// A Command is one program that a script runs.
type Command struct {
	// Name is the program without its directory, behind any wrapper such as
	// sudo, env or nohup.
	Name    string
	Program Word
	Args    []Word
	// Wrappers names those wrappers, outermost first.
	Wrappers []string
	// Range runs from the first word to the last.
	Range
}

// wrapper returns, for a program that runs its arguments as a command, the
// options that take a value and the number of operands before that command.
func wrapper(name string) (valued []string, operands int, ok bool) {
	switch name {
	case "sudo", "doas", "runuser":
		return []string{"-u", "-g", "-C", "-D", "--user", "--group"}, 0, true
	case "env":
		return []string{"-u", "-C", "--unset", "--chdir"}, 0, true
	case "exec", "nohup", "setsid", "command", "nice", "stdbuf", "time":
		return []string{"-a", "-n"}, 0, true
	case "timeout", "gosu":
		return []string{"-s", "-k", "--signal", "--kill-after"}, 1, true
	}
	return nil, 0, false
}

func newCommand(words []Word) *Command {
	c := &Command{Range: Range{words[0].Start, words[len(words)-1].End}}
	for {
		c.Name, c.Program, c.Args = path.Base(words[0].Text), words[0], words[1:]
		valued, operands, isWrapper := wrapper(c.Name)
		if !isWrapper {
			return c
		}
		next := 1
		for ; next < len(words); next++ {
			arg := words[next].Text
			if c.Name == "command" && (arg == "-v" || arg == "-V") || c.Name == "runuser" && arg == "-c" {
				return c
			}
			if slices.Contains(valued, arg) {
				next++
			} else if !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
				break
			}
		}
		if next += operands; next >= len(words) {
			return c
		}
		c.Wrappers, words = append(c.Wrappers, c.Name), words[next:]
	}
}

// Operands returns the arguments that are not options, skipping the value
// after each option named in valued.
func (c *Command) Operands(valued ...string) []Word {
	var operands []Word
	for i := 0; i < len(c.Args); i++ {
		switch arg := c.Args[i]; {
		case arg.Text == "--":
			return append(operands, c.Args[i+1:]...)
		case slices.Contains(valued, arg.Text):
			i++
		case arg.Text == "-" || !strings.HasPrefix(arg.Text, "-"):
			operands = append(operands, arg)
		}
	}
	return operands
}

// HasFlag reports whether the command has a one-letter option, alone or in a
// cluster such as -fsSL, or its long form. Either may be left empty.
func (c *Command) HasFlag(letter byte, long string) bool {
	return slices.ContainsFunc(c.Args, func(arg Word) bool {
		return long != "" && (arg.Text == long || strings.HasPrefix(arg.Text, long+"=")) || letter != 0 && hasLetter(arg.Text, letter)
	})
}

func hasLetter(arg string, letter byte) bool {
	return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.IndexByte(arg, letter) > 0
}

// IsShell reports whether the program is a shell.
func (c *Command) IsShell() bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh"}, c.Name)
}

// inlineScript returns the script after -c.
func (c *Command) inlineScript() (Word, bool) {
	if c.IsShell() || c.Name == "su" || c.Name == "runuser" {
		for i, arg := range c.Args {
			if hasLetter(arg.Text, 'c') {
				rest := Command{Args: c.Args[i+1:]}
				if operands := rest.Operands("-o"); len(operands) > 0 {
					return operands[0], true
				}
			}
		}
	}
	return Word{}, false
}

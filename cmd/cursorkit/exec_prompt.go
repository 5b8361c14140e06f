package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// A choice is what the user may answer, with its key in brackets.
type choice string

const (
	choiceSkip      choice = "[s]kip"
	choiceConfined  choice = "run [i]n the sandbox"
	choiceOutside   choice = "[r]un outside"
	choiceAllowlist choice = "[a]dd to the allowlist and run outside"
)

func (e *execution) canPrompt() bool {
	stderr, isFile := e.c.App.ErrWriter.(*os.File)
	return !e.c.Bool("no-prompt") && isFile && term.IsTerminal(int(stderr.Fd())) && term.IsTerminal(int(os.Stdin.Fd())) && inForeground(os.Stdin)
}

// ask offers to skip, the given choices, and the ways out of the sandbox that are open.
func (e *execution) ask(question string, offered ...choice) choice {
	offered = slices.Insert(offered, 0, choiceSkip)
	if e.opts.Network == nil {
		offered = append(offered, choiceOutside)
		if _, err := e.policy.Resolve(e.argv); err == nil && e.opts.Allowlist() != "" {
			offered = append(offered, choiceAllowlist)
		}
	}
	if len(offered) == 1 {
		return choiceSkip
	}
	labels := make([]string, len(offered))
	for i, c := range offered {
		labels[i] = string(c)
	}
	e.say("%s", question)
	for {
		// What was typed for the command, or put there by it, is no answer.
		discardInput(os.Stdin)
		fmt.Fprintf(e.c.App.ErrWriter, "%s (Enter skips): ", strings.Join(labels, ", "))
		answer := strings.ToLower(strings.TrimSpace(readAnswer(os.Stdin)))
		if answer == "" {
			return choiceSkip
		}
		for _, c := range offered {
			if strings.Contains(string(c), "["+answer+"]") {
				return c
			}
		}
	}
}

// readAnswer reads no further than the line's end, since the rest is the
// command's. A line that is never ended is no answer.
func readAnswer(terminal *os.File) string {
	var line []byte
	for char := [1]byte{}; ; line = append(line, char[0]) {
		if _, err := terminal.Read(char[:]); err != nil {
			return ""
		}
		if char[0] == '\n' || char[0] == '\r' {
			return string(line)
		}
	}
}

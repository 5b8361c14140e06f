package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// agentArgv reads --agent-cmd. A path to the program is made absolute, because
// the agent starts in the workspace, and may be resumed from anywhere.
func agentArgv(line string) ([]string, error) {
	home, _ := os.UserHomeDir()
	argv, err := splitWords(line, home)
	switch {
	case err != nil:
		return nil, err
	case len(argv) == 0 || argv[0] == "":
		return nil, errors.New("it names no program")
	case strings.Contains(argv[0], "/"):
		argv[0], err = filepath.Abs(argv[0])
	case strings.Contains(argv[0], "="):
		err = errors.New(`no shell runs it, so put "env" before the variables`)
	}
	return argv, err
}

// splitWords undoes a POSIX shell's quoting and "~/". What only a running shell could do is refused.
func splitWords(line, home string) (argv []string, err error) {
	for word, err := range syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil, errors.New("it must be a program and its arguments, with each quote closed. No shell runs it: for pipes and the like, use sh -c '…'")
		}
		text, plain := unquoted(word.Parts, false)
		if !plain {
			return nil, errors.New("no shell runs it, so $ and ` are not expanded: put them in single quotes, or use sh -c '…'")
		}
		if first, ok := word.Parts[0].(*syntax.Lit); ok && home != "" && strings.HasPrefix(first.Value, "~/") {
			text = home + text[1:]
		}
		argv = append(argv, text)
	}
	return argv, nil
}

func unquoted(parts []syntax.WordPart, inQuotes bool) (string, bool) {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			inner, plain := unquoted(part.Parts, true)
			if !plain {
				return "", false
			}
			text.WriteString(inner)
		case *syntax.Lit:
			for rest := part.Value; rest != ""; rest = rest[1:] {
				if len(rest) > 1 && rest[0] == '\\' && (!inQuotes || strings.ContainsAny(rest[1:2], "$`\"\\")) {
					rest = rest[1:]
				}
				text.WriteByte(rest[0])
			}
		default:
			return "", false
		}
	}
	return text.String(), true
}

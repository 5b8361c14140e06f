package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// filter returns what a command prints, for the few text tools whose output
// depends only on their arguments and input. Any form it is not sure of gives
// unknown output.
func filter(c *Command, stdin output) output {
	needsInput := c.Name == "tr" || c.Name == "sed" || c.Name == "cut" || c.Name == "cat"
	needsArgs := c.Name == "echo" || c.Name == "printf" || c.Name == "basename"
	if !needsArgs && (!needsInput || !stdin.known) || slices.ContainsFunc(c.Args, func(arg Word) bool { return !arg.Known() || len(arg.Text) > maxValue }) {
		return output{}
	}
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.Text
	}
	var out output
	switch c.Name {
	case "echo":
		out = echo(args)
	case "printf":
		out = printf(args)
	case "basename":
		if len(args) == 1 {
			out = output{path.Base(args[0]) + "\n", true}
		}
	case "cat":
		out = output{stdin.text, len(args) == 0}
	case "tr":
		out = translate(args, stdin.text)
	case "sed":
		out = sed(args, stdin.text)
	case "cut":
		out = cut(strings.Join(args, ""), stdin.text)
	}
	out.known = out.known && len(out.text) <= maxValue && !strings.Contains(out.text, Unknown)
	return out
}

func echo(args []string) output {
	end := "\n"
	if len(args) > 0 && args[0] == "-n" {
		args, end = args[1:], ""
	}
	text := strings.Join(args, " ")
	// Shells disagree on escapes and on other options.
	return output{text + end, !strings.Contains(text, `\`) && !strings.HasPrefix(text, "-e ")}
}

func printf(args []string) output {
	if len(args) == 0 {
		return output{}
	}
	between := strings.Split(strings.ReplaceAll(args[0], `\n`, "\n"), "%s")
	if len(between) != len(args) || strings.ContainsAny(strings.Join(between, ""), `%\`) {
		return output{}
	}
	var text strings.Builder
	text.WriteString(between[0])
	for i, arg := range args[1:] {
		text.WriteString(arg + between[i+1])
	}
	return output{text.String(), true}
}

// cut handles -cN- and -bN-, which drop the start of each line.
func cut(option, input string) output {
	from, open := strings.CutSuffix(strings.TrimPrefix(strings.TrimPrefix(option, "-c"), "-b"), "-")
	first, err := strconv.Atoi(from)
	if !open || err != nil || first < 1 {
		return output{}
	}
	var text strings.Builder
	for line := range strings.Lines(input) {
		line = strings.TrimSuffix(line, "\n")
		text.WriteString(line[min(first-1, len(line)):] + "\n")
	}
	return output{text.String(), true}
}

// translate is tr, on bytes.
func translate(args []string, input string) output {
	flags := ""
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0], "-cCsd") == "" {
		flags, args = flags+args[0], args[1:]
	}
	if len(args) == 0 || len(args) > 2 {
		return output{}
	}
	from, fromKnown := byteSet(args[0])
	to, toKnown := byteSet(args[len(args)-1])
	if !fromKnown || !toKnown || len(to) == 0 {
		return output{}
	}
	if strings.ContainsAny(flags, "cC") {
		from = complement(from)
		if len(args) == 1 {
			to = from
		}
	}
	deletes, squeezes := strings.Contains(flags, "d"), strings.Contains(flags, "s")
	var out []byte
	for _, b := range []byte(input) {
		if i := strings.LastIndexByte(from, b); i >= 0 && deletes {
			continue
		} else if i >= 0 && len(args) == 2 {
			b = to[min(i, len(to)-1)]
		}
		if !squeezes || len(out) == 0 || out[len(out)-1] != b || strings.IndexByte(to, b) < 0 {
			out = append(out, b)
		}
	}
	return output{string(out), true}
}

func complement(set string) string {
	var rest []byte
	for b := range 256 {
		if strings.IndexByte(set, byte(b)) < 0 {
			rest = append(rest, byte(b))
		}
	}
	return string(rest)
}

func byteSet(spec string) (set string, known bool) {
	for class, ranges := range map[string]string{
		"[:alnum:]": "0-9A-Za-z", "[:alpha:]": "A-Za-z", "[:digit:]": "0-9", "[:upper:]": "A-Z", "[:lower:]": "a-z", `\n`: "\n",
	} {
		spec = strings.ReplaceAll(spec, class, ranges)
	}
	if strings.ContainsAny(spec, `\*`) || strings.Contains(spec, "[:") || strings.Contains(spec, "[=") || len(spec) > 256 {
		return "", false
	}
	var bytes []byte
	for i := 0; i < len(spec); i++ {
		low, high := spec[i], spec[i]
		if i+2 < len(spec) && spec[i+1] == '-' {
			high, i = spec[i+2], i+2
		}
		if high < low {
			return "", false
		}
		for b := int(low); b <= int(high); b++ {
			bytes = append(bytes, byte(b))
		}
	}
	return string(bytes), true
}

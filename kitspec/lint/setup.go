package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/shell"
	"github.com/cursorkit/cursorkit/kitspec"
)

var setupRules = []*Rule{
	&shellSyntax, &bashism, &downloadPipe, &argvNoShell, &workdirPlaceholder, &installPrompts,
	&installOrder, &relativePath, &needsRoot, &rootOwned, &rootHome, &notExecutable, &volumeOwner,
	&stepBlocks, &startupRace, &startupRepeats, &startupPath, &pgrepSelf, &mcpGateway, &proxyOverwritten, &shellInitReplaced,
	&hookEnv, &hookProxy, &hookAmpersand, &portUnreachable, &portIPv6, &toolNotPromised,
}

func oneOf(word string, choices ...string) bool { return slices.Contains(choices, word) }

// isUnder reports whether file is dir, or lies below it.
func isUnder(file, dir string) bool {
	rest, ok := strings.CutPrefix(file, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// showPath writes a traced path for a message.
func showPath(file string) string {
	return strings.ReplaceAll(strings.Replace(file, workspaceDir, "$WORKSPACE_DIR", 1), shell.Unknown, "…")
}

// isResolved reports whether all of a path is known, but for where the workspace is.
func isResolved(file string) bool {
	return !strings.Contains(strings.TrimPrefix(file, workspaceDir), shell.Unknown)
}

// landing returns where a bundled file is in the sandbox.
func landing(f kitspec.File) string {
	if f.Target == kitspec.TargetWorkspace {
		return workspaceDir + "/" + f.Name
	}
	return agentHome + "/" + f.Name
}

func firstOperand(c *shell.Command, valued ...string) string {
	if operands := c.Operands(valued...); len(operands) > 0 {
		return operands[0].Text
	}
	return ""
}

func hasArg(c *shell.Command, texts ...string) bool {
	return slices.ContainsFunc(c.Args, func(arg shell.Word) bool { return slices.Contains(texts, arg.Text) })
}

func isInterpreter(c *shell.Command) bool {
	return c.IsShell() || strings.HasPrefix(c.Name, "python") || oneOf(c.Name, "node", "ruby", "perl", "php", ".", "source")
}

// filesNeeded returns the files that have to exist for a command to work.
func filesNeeded(c *shell.Command) []shell.Word {
	var files []shell.Word
	if strings.Contains(c.Program.Text, "/") {
		files = append(files, c.Program)
	}
	if c.Input.Text != "" {
		files = append(files, c.Input)
	}
	from := func(operands []shell.Word, first, dropLast int) []shell.Word {
		if len(operands) < first+dropLast {
			return files
		}
		return append(files, operands[first:len(operands)-dropLast]...)
	}
	switch {
	case strings.HasPrefix(c.Name, "pip") || c.Name == "uv" || hasArg(c, "pip"):
		return append(files, c.Option('r', "--requirement")...)
	case isInterpreter(c):
		if len(c.Args) > 0 && !strings.HasPrefix(c.Args[0].Text, "-") {
			return append(files, c.Args[0])
		}
	case oneOf(c.Name, "cp", "mv", "install") && !c.HasFlag('d', "") && !c.HasFlag('t', ""):
		return from(c.FileOperands(), 0, 1)
	case oneOf(c.Name, "cat", "crontab"):
		return from(c.Operands("-u"), 0, 0)
	case oneOf(c.Name, "chmod", "chown"), oneOf(c.Name, "sed", "jq") && !c.HasFlag('e', "") && !hasArg(c, "--arg", "--argjson", "--slurpfile"):
		return from(c.Operands(), 1, 0)
	case c.Name == "tar" && c.HasFlag('x', "--extract"):
		return append(files, c.Option('f', "--file")...)
	case c.Tolerated: // the rest are often tried, to see whether the file is there
	case oneOf(c.Name, "head", "tail", "wc", "sort", "cut", "base64", "sha256sum", "unzip", "grep", "awk"):
		// Only a path can be told from a pattern, or from an option's value.
		operands := c.Operands("-d")
		if oneOf(c.Name, "grep", "awk") && len(operands) > 0 {
			operands = operands[1:]
		}
		return append(files, slices.DeleteFunc(operands, func(w shell.Word) bool { return !w.IsAbs() })...)
	}
	return files
}

// A reach is the paths that commands such as chown have been applied to.
type reach struct {
	exact, trees map[string]bool
	globs        []string
	// unknown is set if there was one whose target cannot be known.
	unknown bool
}

// maxGlobs keeps a lookup from growing with the script.
const maxGlobs = 64

func (r *reach) add(file string, recursive bool) {
	if r.exact == nil {
		r.exact, r.trees = map[string]bool{}, map[string]bool{}
	}
	switch file = path.Clean(file); {
	case !path.IsAbs(file) || len(r.globs) == maxGlobs:
		r.unknown = true
	case !isResolved(file):
		known, _, _ := strings.Cut(strings.TrimPrefix(file, workspaceDir), shell.Unknown)
		if strings.HasPrefix(file, workspaceDir) {
			known = workspaceDir + known
		}
		r.trees[path.Dir(known+"x")] = true
	case strings.ContainsAny(file, "*?["):
		r.globs = append(r.globs, file)
	case recursive:
		r.trees[file] = true
	default:
		r.exact[file] = true
	}
}

// addCommand adds the targets of a program such as chown, run directly or by find.
func (r *reach) addCommand(c *shell.Command, program string) {
	operands := c.Operands()
	switch {
	case c.Name == program && len(operands) > 1:
		for _, file := range operands[1:] {
			r.add(c.Resolve(file).Text, c.HasFlag('R', "--recursive"))
		}
	case c.Name == "find" && hasArg(c, program):
		r.add(c.Resolve(c.Args[0]).Text, true)
	case oneOf(c.Name, "xargs", "trap") && slices.ContainsFunc(c.Args, func(arg shell.Word) bool { return strings.Contains(arg.Text, program) }):
		r.unknown = true
	}
}

func (r *reach) covers(file string) bool {
	if file = path.Clean(file); r.unknown || r.exact[file] {
		return true
	}
	for dir := file; ; dir = path.Dir(dir) {
		if r.trees[dir] || slices.ContainsFunc(r.globs, func(glob string) bool { matched, _ := path.Match(glob, dir); return matched }) {
			return true
		}
		if len(dir) <= 1 {
			return false
		}
	}
}

// handedOver returns the paths that some step gives to another user, or opens to all.
func (p *pass) handedOver() *reach {
	var r reach
	for _, s := range p.steps {
		r.unknown = r.unknown || s.Partial
		for _, c := range s.Commands {
			r.addCommand(c, "chown")
			if mode := firstOperand(c); c.Name == "chmod" && (strings.HasSuffix(mode, "777") || strings.HasSuffix(mode, "666") || strings.Contains(mode, "w")) {
				r.addCommand(c, "chmod")
			}
		}
		for _, w := range s.Writes {
			if w.By != nil && w.By.Name == "install" && w.By.HasFlag('o', "--owner") {
				r.add(w.Path.Text, false)
			}
		}
	}
	return &r
}

// runsOwnScript reports whether a step runs, as root, a script whose content the
// rules do not follow, and which may do anything.
func (p *pass) runsOwnScript() bool {
	own := map[string]bool{}
	for _, f := range p.kit.Files {
		own[landing(f)] = true
	}
	for _, f := range p.kit.Setup.Files {
		own[f.Path.Value] = true
	}
	return slices.ContainsFunc(p.steps, func(s *step) bool {
		return slices.ContainsFunc(s.Commands, func(c *shell.Command) bool {
			return s.user(c.Context) == "root" && (own[c.Program.Text] || isInterpreter(c) && own[firstOperand(c)] || p.runsRecipeScript(c))
		})
	})
}

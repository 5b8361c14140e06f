package kitspec

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/internal/yamltext"
)

// Descriptors returns the names of the v3 descriptors at the root of fsys, in
// order: YAML files, and Dockerfiles with a "# kit:" block. It parses nothing, so
// a broken descriptor is found too. Hidden files are left out, and so are
// spec.yaml and spec.yml, which [Load] finds whatever their version.
func Descriptors(fsys fs.FS) []string {
	entries, _ := fs.ReadDir(fsys, ".")
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || name[0] == '.' || name == "spec.yaml" || name == "spec.yml" || !isYAML(name) && !isDockerfile(name) {
			continue
		}
		data, err := textfile.Read(fsys, name)
		if err != nil {
			continue
		}
		file, err := textfile.Decode(name, data)
		if err != nil {
			continue
		}
		if _, inComment := commentedDescriptor(name, file); inComment || isYAML(name) && looksLikeV3(file) {
			names = append(names, name)
		}
	}
	return names
}

func isYAML(name string) bool {
	extension := path.Ext(name)
	return strings.EqualFold(extension, ".yaml") || strings.EqualFold(extension, ".yml")
}

func isDockerfile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "dockerfile") || strings.HasPrefix(name, "dockerfile.") && !strings.HasSuffix(name, ".dockerignore")
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func namesKitFrontend(file *textfile.File) bool {
	first, _, _ := strings.Cut(file.Body(), "\n")
	directive, isComment := strings.CutPrefix(first, "#")
	return isComment && strings.HasPrefix(strings.TrimSpace(directive), "syntax") && strings.Contains(directive, "sandbox-kit")
}

// looksLikeV3 wants a kit's kind, perhaps misspelt, or a type of Docker's beside
// the version, since other tools have a schemaVersion and a kind too.
func looksLikeV3(file *textfile.File) bool {
	if namesKitFrontend(file) {
		return true
	}
	if topLevelValue(file, "schemaVersion:") != "3" {
		return false
	}
	kind, kinds := strings.ToLower(topLevelValue(file, "kind:")), []string{kindWorkload, KindMixin, KindSet, KindSandbox}
	return slices.Contains(kinds, kind) || words.Nearest(kind, kinds) != "" || kind != "" && strings.Contains(file.Text, "com.docker.sandbox/")
}

func topLevelValue(file *textfile.File, key string) string {
	for line := range strings.Lines(file.Body()) {
		if value, found := strings.CutPrefix(line, key); found {
			value, _, _ = strings.Cut(value, "#")
			return strings.Trim(value, " \t\r\n\u00a0\"'"+yamltext.TypographicQuotes)
		}
	}
	return ""
}

// isV3 goes by the file's looks where the version is wrong or cannot be read.
func (k *Kit) isV3(file *textfile.File) bool {
	switch k.SchemaVersion.Value {
	case "1", "2":
		return false
	case "3":
		return true
	}
	return text(k.get("kind")).Value == kindWorkload || looksLikeV3(file)
}

// commentedDescriptor returns a Dockerfile's "# kit:" block as YAML, or else
// the file as it is. All other text turns into spaces, so that no offset moves.
func commentedDescriptor(name string, file *textfile.File) (descriptor *textfile.File, found bool) {
	if isYAML(name) || !strings.Contains(file.Text, "kit:") {
		return file, false
	}
	masked := []byte(file.Text)
	offset := len(file.Text) - len(file.Body())
	headerIndent, ended := -1, false
	for line := range strings.Lines(file.Body()) {
		line, start := strings.TrimRight(line, "\r\n"), offset
		offset += len(line)
		offset += len(file.Text[offset:]) - len(strings.TrimPrefix(strings.TrimLeft(file.Text[offset:], "\r"), "\n"))
		comment, isComment := strings.CutPrefix(line, "#")
		body := strings.TrimLeft(comment, " \t")
		indent, hidden := len(comment)-len(body), len(line)
		switch {
		case headerIndent < 0:
			if isComment && strings.TrimSpace(body) == "kit:" {
				headerIndent = indent
			}
		case !ended && isComment && (body == "" || indent > headerIndent):
			hidden, found = len("#"), found || strings.HasPrefix(body, "schemaVersion")
		default:
			ended = true
		}
		copy(masked[start:], strings.Repeat(" ", hidden))
	}
	if !found && (headerIndent < 0 || !namesKitFrontend(file)) {
		return file, false
	}
	return &textfile.File{Name: file.Name, Text: string(masked)}, true
}

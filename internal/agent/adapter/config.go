package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/internal/words"
)

// Load reads an adapter's JSON: the whole of it, or its adapterConfig alone.
// warn hears of each setting that is passed over.
func Load(path string, warn func(string)) (Settings, error) {
	file, err := readText(path)
	if err != nil {
		return Settings{}, fmt.Errorf("cannot read the config %s: %w", path, err)
	}
	return parse(file, warn)
}

func readText(path string) (*textfile.File, error) {
	data, err := textfile.ReadNamed(path)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(path, data)
}

// fields is a JSON object that keeps its first fault, and knows which keys were asked for.
type fields struct {
	values map[string]json.RawMessage
	asked  []string
	err    error
}

func field[T any](f *fields, key, shape string) (value T) {
	f.asked = append(f.asked, key)
	if raw, set := f.values[key]; set && json.Unmarshal(raw, &value) != nil {
		f.refuse(key, fmt.Errorf("it must be %s", shape))
	}
	return value
}

func (f *fields) refuse(key string, err error) {
	if f.err == nil && err != nil {
		f.err = fmt.Errorf("%s: %w", key, err)
	}
}

func (f *fields) text(key string) string { return strings.TrimSpace(field[string](f, key, "a string")) }

func (f *fields) seconds(key string) (d time.Duration, set bool) {
	number := field[json.Number](f, key, "a number of seconds")
	if number == "" {
		return 0, false
	}
	d, err := ParseDuration(number.String())
	f.refuse(key, err)
	return d, true
}

// ParseDuration reads a number of seconds, or the likes of 10m.
func ParseDuration(text string) (time.Duration, error) {
	withUnit := text
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		withUnit = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	d, err := time.ParseDuration(withUnit)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%s is not a length of time: give seconds, from 0 up", words.Quote(text))
	}
	return d, nil
}

// NoGrace stands for a grace period of 0, which would otherwise mean the default.
const NoGrace = time.Millisecond

func parse(file *textfile.File, warn func(string)) (Settings, error) {
	top, err := topObject(file)
	if err != nil {
		return Settings{}, err
	}
	kind, config := top.text("adapterType"), top
	if inner := field[map[string]json.RawMessage](top, "adapterConfig", "an object"); inner != nil {
		config = &fields{values: inner}
	}
	var s Settings
	switch {
	case top.err != nil:
	case kind == "paperclip_runner":
		err = pointToACP(config)
	case kind != "" && kind != "cursor":
		err = fmt.Errorf(`adapterType is %s, and only "cursor" can be run`, words.Quote(kind))
	default:
		s = settingsIn(config)
		s.AgentID, s.AgentName = top.text("id"), top.text("name")
	}
	if err = cmp.Or(err, top.err, config.err); err != nil {
		return Settings{}, fmt.Errorf("%s: %w", file.Name, err)
	}
	for _, key := range slices.Sorted(maps.Keys(config.values)) {
		if !slices.Contains(config.asked, key) {
			warn(strings.TrimSpace(fmt.Sprintf("%s: %s is not a setting, and is passed over. %s", file.Name, words.Quote(key), words.Suggest(key, config.asked))))
		}
	}
	return s, nil
}

func topObject(file *textfile.File) (*fields, error) {
	var top fields
	body := file.Body()
	err := json.Unmarshal([]byte(body), &top.values)
	if strings.TrimSpace(body) == "" {
		return nil, fmt.Errorf("%s is empty. Write {} for the default settings", file.Name)
	}
	if !utf8.ValidString(body) {
		return nil, fmt.Errorf("%s is not in UTF-8. Save it as that", file.Name)
	}
	if syntax, broken := errors.AsType[*json.SyntaxError](err); broken {
		at := max(int(syntax.Offset)-1, 0)
		line, column := file.Position(len(file.Text) - len(body) + at)
		return nil, fmt.Errorf("%s:%d:%d: this is not JSON. %s", file.Name, line, column, syntaxHint(syntax, body[at]))
	}
	if err != nil || top.values == nil {
		return nil, fmt.Errorf(`%s must hold one object, such as {"adapterType": "cursor", "adapterConfig": {}}`, file.Name)
	}
	return &top, nil
}

// syntaxHint quotes nothing, because the fault may lie in a secret.
func syntaxHint(err *json.SyntaxError, at byte) string {
	switch message := err.Error(); {
	case strings.Contains(message, "escape"):
		return `Write a backslash as \\.`
	case strings.Contains(message, "end of JSON"):
		return "The file ends before its last bracket."
	case at == '/' || at == '#':
		return "Remove the comment."
	case at == 0:
		return "Save the file as UTF-8."
	case (at == '}' || at == ']') && strings.Contains(message, "looking for beginning"):
		return "Remove the comma before this bracket, or add the missing value."
	}
	return "Check the commas and brackets, that strings are in straight double quotes, and that spaces are plain ones."
}

func settingsIn(f *fields) Settings {
	s := Settings{
		Cwd: f.text("cwd"), Command: f.text("command"), Model: f.text("model"), Mode: f.text("mode"),
		PromptTemplate: f.text("promptTemplate"), InstructionsFile: f.text("instructionsFilePath"),
		ExtraArgs: field[[]string](f, "extraArgs", "a list of strings"), Env: map[string]Value{},
	}
	if s.Cwd != "" && !filepath.IsAbs(s.Cwd) {
		f.refuse("cwd", fmt.Errorf("%s is not an absolute path on this system", words.Quote(s.Cwd)))
	}
	if s.InstructionsFile != "" && !filepath.IsAbs(s.InstructionsFile) {
		s.InstructionsFile = filepath.Join(s.Cwd, s.InstructionsFile)
	}
	f.refuse("mode", CheckMode(s.Mode))
	s.Timeout, _ = f.seconds("timeoutSec")
	if grace, set := f.seconds("graceSec"); set {
		s.Grace = max(grace, NoGrace)
	}
	env := field[map[string]json.RawMessage](f, "env", "an object")
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !IsVariable(name) {
			f.refuse("env", errors.New("each key must be the name of a variable"))
			continue
		}
		value, err := valueIn(env[name])
		f.refuse("env."+name, err)
		s.Env[name] = value
	}
	return s
}

func valueIn(raw json.RawMessage) (Value, error) {
	var binding struct{ Type, Value, SecretID string }
	if json.Unmarshal(raw, &binding.Value) == nil {
		return Value{Text: binding.Value}, nil
	}
	switch err := json.Unmarshal(raw, &binding); {
	case err == nil && binding.Type == "plain":
		return Value{Text: binding.Value}, nil
	case err == nil && binding.Type == "secret_ref" && binding.SecretID != "":
		return Value{Secret: binding.SecretID}, nil
	}
	return Value{}, errors.New(`it must be a string, {"type": "plain", "value": …} or {"type": "secret_ref", "secretId": …}`)
}

func pointToACP(f *fields) error {
	if name := f.text("acpxAgent"); name != "" && name != "cursor" {
		return fmt.Errorf(`acpxAgent is %s, and only "cursor" can be run`, words.Quote(name))
	}
	policy := "edit"
	switch mode := f.text("acpxSessionMode"); {
	case mode == "plan" || mode == "ask":
		policy = "readonly"
	case cmp.Or(f.text("acpxPermissionMode"), "approve-all") == "approve-all":
		policy = "full"
	}
	start := []string{"cursorkit", "acp", "start", "--policy", policy}
	if model := f.text("model"); model != "" {
		start = append(start, "--model", model)
	}
	return fmt.Errorf("paperclip_runner holds a conversation over ACP, which 'agent run' does not. Start one with\n  %s\n"+
		`and talk to it with 'cursorkit acp prompt'. For one headless turn, set adapterType to "cursor"`, words.Shell(start))
}

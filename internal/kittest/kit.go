package kittest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/cursorkit/cursorkit/internal/egress"
	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/internal/yamltext"
	"github.com/cursorkit/cursorkit/kitspec"
	"github.com/cursorkit/cursorkit/kitspec/cursor"
)

const (
	agentID   = 1000
	agentUser = "1000"
	rootUser  = "0"
	home      = "/home/agent"
	stockPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	tckFile   = "testdata/tck.yaml"
)

// Args returns the values to load a kit with: those in its testdata/tck.yaml, under those given.
func Args(fsys fs.FS, kit *kitspec.Kit, given map[string]string) (map[string]string, error) {
	args, err := tckArgs(fsys, kit)
	if err != nil {
		return nil, err
	}
	maps.Copy(args, given)
	for _, arg := range kit.Args {
		_, plain := args[arg.Name]
		if _, scoped := args[kit.Name.Value+"."+arg.Name]; arg.Required.Value && !plain && !scoped {
			return nil, fmt.Errorf("the argument %q is required: pass --kit-arg %[1]s=VALUE, or set it under args in %s", arg.Name, tckFile)
		}
	}
	return args, nil
}

func tckArgs(fsys fs.FS, kit *kitspec.Kit) (map[string]string, error) {
	data, err := textfile.Read(fsys, tckFile)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	}
	file, notText := textfile.Decode(tckFile, data)
	if err = cmp.Or(err, notText); err != nil {
		return nil, fmt.Errorf("%s: %w", tckFile, err)
	}
	refuse := func(at yamltext.Range, message, help string) (map[string]string, error) {
		return nil, file.Explain(&textfile.Fault{Offset: at.Start, Message: message, Help: help})
	}
	doc, fault := yamltext.Parse(file)
	if fault != nil {
		return refuse(fault.Range, fault.Message, fault.Help)
	}
	if len(doc.Duplicates) > 0 {
		return refuse(doc.Duplicates[0].Range(), fmt.Sprintf("the key %q appears twice in this mapping", doc.Duplicates[0].Value), "Keep one.")
	}
	const wrongShape = "args must map each name to a single value"
	for _, n := range []*yamltext.Node{doc.Root, doc.Root.Get("args")} {
		if n != nil && n.Kind != yamltext.Map && n.Kind != yamltext.Null {
			return refuse(n.Head(), wrongShape, "")
		}
	}
	for _, entry := range doc.Root.Entries() {
		if key := entry.Key.Value; key != "args" && strings.EqualFold(strings.TrimSpace(key), "args") {
			return refuse(entry.Key.Range(), fmt.Sprintf("the key %q is not read", key), `Write "args".`)
		}
	}
	args := map[string]string{}
	for _, entry := range doc.Root.Get("args").Entries() {
		name := entry.Key.Value
		if entry.Kind == yamltext.Map || entry.Kind == yamltext.List {
			return refuse(entry.Head(), wrongShape, "")
		}
		if !slices.ContainsFunc(kit.Args, func(arg kitspec.Arg) bool { return arg.Name == name }) {
			return refuse(entry.Key.Range(), fmt.Sprintf("it sets the argument %q, which the spec does not declare", name), "")
		}
		if cause, help := yamltext.Lookalike(entry.Value); cause != "" && file.Text[entry.Range().Start:entry.Range().End] == entry.Value {
			return refuse(entry.Range(), cause, help)
		}
		args[name] = entry.Value
	}
	return args, nil
}

// Compose merges kits as sbx does, except that mixins may go without a sandbox kit.
func Compose(kits []*kitspec.Kit) (*kitspec.Kit, error) {
	kit := kitspec.Compose(kits...).Kit
	if kit.Kind.Value == kitspec.KindMixin {
		kit.Problems = slices.DeleteFunc(kit.Problems, func(p kitspec.Problem) bool { return p.Code == kitspec.CodeSandboxCount })
	}
	return kit, kit.Err()
}

// DefaultImage returns the image that kits name, or else the template of the agent that they are for.
func DefaultImage(composed *kitspec.Kit, kits []*kitspec.Kit) string {
	agent := composed.Extends.Value
	for _, k := range kits {
		agent = cmp.Or(agent, k.RequiresAgent.Value)
	}
	if agent == "" || agent == "shell" {
		agent = "shell-docker"
	}
	return cmp.Or(composed.Sandbox.Image.Value, "docker.io/sbx/"+agent+"-image:latest")
}

// workspaceFor chooses a path outside the home, as sbx mounts the workspace where the host has it.
func workspaceFor(kit *kitspec.Kit, given string) string {
	if cursor.IsKit(kit) {
		// Each oddity is one that a script for the trust marker can trip on.
		return cmp.Or(given, `/Users/Zoë O'Neil/my "big" $app/web_v1.2 (copy)`)
	}
	return cmp.Or(given, "/home/dev/project")
}

// environment returns the sandbox's variables. A later one wins.
func environment(kit *kitspec.Kit, workspace, imagePath string) []string {
	var env []string
	for _, v := range kit.Environment.Variables {
		value := v.Value
		if v.Name == "PATH" {
			value = strings.NewReplacer("${PATH}", imagePath, "$PATH", imagePath).Replace(value)
		}
		env = append(env, v.Name+"="+value)
	}
	for _, c := range kit.Credentials {
		service := strings.ToUpper(strings.ReplaceAll(c.Service.Value, "-", "_"))
		env = append(env, "SBX_CRED_"+service+"_MODE="+string(kitspec.MechanismNone))
		if key := c.APIKey; key != nil && key.ProxyManaged.Value && key.Name.Value != "" {
			env = append(env, key.Name.Value+"=proxy-managed")
		}
	}
	env = append(append(env, "WORKSPACE_DIR="+workspace), egress.Env(proxyAddress)...)
	// Loopback is the container's own, for the kit's daemons, unless the kit asks for the host's.
	if !slices.ContainsFunc(egress.KitPolicy(kit).Allow, namesLoopback) {
		env = append(env, "NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1")
	}
	return env
}

func namesLoopback(rule egress.Rule) bool {
	host, _, _ := strings.Cut(rule.Pattern.Host(), "/")
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

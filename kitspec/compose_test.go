package kitspec_test

import (
	"fmt"
	"log"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/cursorkit/cursorkit/kitspec"
)

// kitNamed loads a kit whose body starts on line 4. Each file holds the kit's name.
func kitNamed(kind, name, body string, files ...string) *kitspec.Kit {
	fsys := fstest.MapFS{"spec.yaml": {Data: fmt.Appendf(nil, "schemaVersion: \"2\"\nkind: %s\nname: %s\n%s", kind, name, body)}}
	for _, file := range files {
		fsys[file] = &fstest.MapFile{Data: []byte(name)}
	}
	kit, err := kitspec.Load(fsys, kitspec.Options{Label: name})
	if err != nil {
		log.Fatal(err)
	}
	return kit
}

func ExampleCompose() {
	agent := kitNamed("sandbox", "heron", "sandbox: {image: example.com/heron:1}\nenvironment: {variables: {TZ: UTC}}")
	mixin := kitNamed("mixin", "paris", "environment: {variables: {TZ: Europe/Paris}}")

	kit := kitspec.Compose(agent, mixin).Kit
	zone := kit.Environment.Lookup("TZ")
	fmt.Println(kit.Name.Value, zone.Value, zone.Span(), kit.Err())
	fmt.Println(kit.Problems[0])
	// Output:
	// heron Europe/Paris paris/spec.yaml:4:31 <nil>
	// paris/spec.yaml:4:27: "heron" and "paris" both set TZ, to different values (see heron/spec.yaml:5:27)
}

func TestComposeMergesEachSection(t *testing.T) {
	parent := kitNamed("sandbox", "parent", `version: 1.0.0
sandbox: {image: a/b, entrypoint: [run, --yolo], command: [x], resources: {memory: 2g}}
permissions: {network: {allow: [a.test, b.test]}}
credentials: [{service: s, apiKey: {name: KEY, inject: [{domain: a.test, scheme: bearer}]}}]
setup: {install: [{command: one}]}
ports: [{container: 80}]
volumes: [{path: /v, size: 1g}]`, "files/home/a", "files/workspace/w")
	child := kitNamed("sandbox", "child", `extends: parent
sandbox: {command: [y]}
permissions: {network: {allow: [b.test, c.test]}}
setup: {install: [{command: two}]}
ports: [{container: 80}]`, "files/home/a")
	mixin := kitNamed("mixin", "mixin", `security: {privileged: true}
permissions: {network: {allow: [c.test]}}
credentials: [{service: s, apiKey: {inject: [{domain: c.test, scheme: bearer}]}}]
setup: {install: [{command: three}]}
ports: [{container: 80}]
volumes: [{path: /v/, size: 2g}]`, "files/home/b")

	k := kitspec.Compose(mixin, child, parent).Kit
	if err := k.Err(); err != nil {
		t.Fatal(err)
	}
	var steps, files strings.Builder
	for _, step := range k.Setup.Install {
		fmt.Fprint(&steps, step.Script.Value, "@", step.Span().File, " ")
	}
	for _, f := range k.Files {
		if _, err := f.WriteTo(&files); err != nil {
			t.Fatal(err)
		}
		files.WriteString(" ")
	}
	got := []string{
		fmt.Sprintln(k.Name.Value, k.Version.Value, k.Sandbox.Image.Value, k.Sandbox.Memory.Value, k.Privileged.Value, k.Extends.IsSet()),
		fmt.Sprint(kitspec.Values(k.Sandbox.Entrypoint), kitspec.Values(k.Sandbox.Command), kitspec.Values(k.Network.Allow)),
		fmt.Sprintln(len(k.Credentials), k.Credentials[0].APIKey.Name.Value, len(k.Credentials[0].APIKey.Inject), len(parent.Credentials[0].APIKey.Inject)),
		fmt.Sprintln(len(k.Ports), len(k.Volumes), k.Volumes[0].Size.Value),
		steps.String(), files.String(),
	}
	want := []string{
		"child 1.0.0 a/b 2g true false\n", "[run] [y] [a.test b.test c.test c.test]", "1 KEY 2 1\n", "2 1 2g\n",
		"one@parent/spec.yaml two@child/spec.yaml three@mixin/spec.yaml ", "child mixin parent ",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestComposeNeedsOneSandboxAndAShortChain(t *testing.T) {
	if err := kitspec.Compose(kitNamed("mixin", "m", "")).Kit.Err(); err == nil || !strings.Contains(err.Error(), "none of the kits") {
		t.Errorf("mixins alone: %v", err)
	}
	kits := []*kitspec.Kit{kitNamed("sandbox", "k0", "extends: claude")}
	for i := 1; i <= 6; i++ {
		kits = append(kits, kitNamed("sandbox", fmt.Sprint("k", i), fmt.Sprint("extends: k", i-1)))
		if k := kitspec.Compose(kits...).Kit; (k.Err() != nil) != (i == 6) || k.Extends.Value != "claude" {
			t.Errorf("%d ancestors: extends %q, %v", i, k.Extends.Value, k.Err())
		}
	}
}

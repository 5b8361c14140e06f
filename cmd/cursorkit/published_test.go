package main

import (
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cursorkit/cursorkit/internal/testrig"
)

const publishedDescriptor = `{"schemaVersion":"3","kind":"workload","version":"1.0.0","dockerfile":"recipes/egret",
"provides":["egret@1.0.0","deb/bash@5.2"],"args":{"version":{"default":"1.0.0","buildArg":"VERSION"}},"capabilities":[
{"type":"com.docker.sandbox/sbx@1"},
{"type":"com.docker.sandbox/network-policy@1","config":{"runtime":{"allow":["api.example.com","*.example.org"]}}},
{"type":"com.docker.sandbox/agent-context@1","config":{"filename":"AGENTS.md","contentFile":"/usr/share/sandbox/kit/egret/context.md"}}]}`

func TestAPublishedV3Kit(t *testing.T) {
	reg := testrig.StartRegistry(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	plain, err := mutate.Config(mutate.MediaType(empty.Image, types.OCIManifestSchema1), v1.Config{
		Entrypoint: []string{"egret"}, Cmd: []string{"--fast"}, Env: []string{`GREETING=say "$HOME" \o/`},
	})
	check(err)
	annotated := func(descriptor string) map[string]string {
		return map[string]string{"vnd.docker.sandbox.kit.descriptor": descriptor}
	}
	kit := mutate.Annotations(plain, annotated(publishedDescriptor)).(v1.Image)
	index := func(image v1.Image) v1.ImageIndex {
		return mutate.AppendManifests(empty.Index,
			mutate.IndexAddendum{Add: empty.Image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "unknown", Architecture: "unknown"}}},
			mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "arm64"}}})
	}
	for tag, manifest := range map[string]remote.Taggable{
		"image": kit, "child": index(kit), "index": mutate.Annotations(index(plain), annotated(publishedDescriptor)),
		"broken": mutate.Annotations(plain, annotated("[")),
	} {
		ref, err := name.ParseReference(reg.Host + "/acme/sbx-kit-egret:" + tag)
		check(err)
		check(remote.Push(ref, manifest, remote.WithContext(t.Context())))
	}
	params := scriptParams(t, "testdata/published")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("KIT", reg.Host+"/acme/sbx-kit-egret")
		return setup(env)
	}
	testscript.Run(t, params)
}

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cursorkit/cursorkit/internal/testrig"
)

func TestBareWordIsNotARegistry(t *testing.T) {
	for ref, ok := range map[string]bool{"dist": false, "dist:v1": false, "acme/kit": true, "oci:dist:kit": true} {
		if err := checkRefArg(ref); (err == nil) != ok {
			t.Errorf("%s: %v", ref, err)
		}
	}
}

func TestHubNamespace(t *testing.T) {
	for ref, want := range map[string]string{
		"docker.io/acme": "acme", "oci://index.docker.io/acme/kit:v1": "acme", "acme/kit": "acme",
		"docker.io": "", "ghcr.io/acme": "", "localhost/acme": "", "oci:out/dist": "", "": "",
	} {
		if got := hubNamespace(ref); got != want {
			t.Errorf("%q gave %q, want %q", ref, got, want)
		}
	}
}

func TestScriptsOnARealRegistry(t *testing.T) {
	testrig.Need(t, "oras", "skopeo", "crane", "sh")
	reg := testrig.StartAuthRegistry(t)
	params := scriptParams(t, "testdata/registry")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		err := setup(env)
		env.Vars = append(append(env.Vars, reg.Env()...), "REGISTRY="+reg.Host)
		return err
	}
	testscript.Run(t, params)
}

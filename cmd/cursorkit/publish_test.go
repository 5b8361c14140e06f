package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cursorkit/cursorkit/internal/testrig"
)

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

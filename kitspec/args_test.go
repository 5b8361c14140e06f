package kitspec

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const argsHeader = mixinHeader + "args:\n  a: {default: '80', description: '${{ kit.args.unscanned }}'}\n  need: {required: true, pattern: '[0-9]+'}\n"

func TestSubstitution(t *testing.T) {
	for written, want := range map[string]string{
		"${{ kit.args.a }}/${{kit.args.a}}":    "x: ${{ kit.args.a }}/x: ${{ kit.args.a }}",
		"$${{ kit.args.a }} $${{ other }}":     "${{ kit.args.a }} ${{ other }}",
		"${{ github.sha }} ${WORKDIR} ${{ any": "${{ github.sha }} ${WORKDIR} ${{ any",
	} {
		k := mustLoad(t, specFS(argsHeader+"description: "+written+" # ${{ kit.args.comment }}"), map[string]string{"a": "x: ${{ kit.args.a }}"})
		wantProblems(t, k)
		if k.Description.Value != want {
			t.Errorf("%s gives %q", written, k.Description.Value)
		}
	}
}

func TestAPlainScalarIsTypedAfterSubstitution(t *testing.T) {
	k := mustLoad(t, specFS(argsHeader+"ports:\n  - container: ${{ kit.args.a }}\n  - container: \"${{ kit.args.a }}\""), nil)
	wantProblems(t, k, `9:16: ports[1].container must be a whole number, not "80"`)
	if k.Ports[0].Container.Value != 80 || !k.Args[0].Used || k.Args[1].Used {
		t.Errorf("%+v, %+v", k.Ports[0], k.Args)
	}
}

func TestARequiredArgumentMayHaveNoValueYet(t *testing.T) {
	spec := specFS(argsHeader + "ports:\n  - container: ${{ kit.args.need }}\nvolumes:\n  - path: ${{ kit.args.need }}\n    size: ${{ kit.args.need }}g")
	k := mustLoad(t, spec, nil)
	wantProblems(t, k)
	if !k.Volumes[0].Path.IsPending() {
		t.Error("the path is not pending")
	}
	wantProblems(t, mustLoad(t, spec, map[string]string{"need": "x"}), `6:3: the value given for argument "need" does not match the pattern "[0-9]+"`)
	wantProblems(t, mustLoad(t, spec, map[string]string{"need": "x", "heron.need": "1", "other.need": "y"}), `10:11: "1" is not valid for volumes[0].path`)
}

func TestBadReferences(t *testing.T) {
	wantProblems(t, mustLoad(t, specFS(argsHeader+`description: |
  fine
  ${{ kit.args.ned }} ${{ kit.args. a }} ${{ kit.args.a
sandbox:
  command:
    $${{ kit.args.a }}: x
`), nil),
		`9:3: argument "ned" is not declared`, `9:23: argument " a" is not declared`, `9:42: this argument reference is never closed`,
		`10:1: a mixin cannot have a sandbox block`, `12:5: a key cannot refer to an argument`)
}

func TestSubstitutionIsBounded(t *testing.T) {
	spec := mixinHeader + "args: {a: {default: " + strings.Repeat("x", 100_000) + "}}\ndescription: " + strings.Repeat("${{kit.args.a}}", 10_000)
	wantProblems(t, mustLoad(t, specFS(spec), nil), "5:14: arguments add more than the limit of 8 MiB of text")
}

func TestParseArgsFile(t *testing.T) {
	got, err := ParseArgsFile([]byte("\ufeff# note\r\n\r\na=1\r\nheron.b = x=y \r\na=2\nempty="))
	if diff := cmp.Diff(map[string]string{"a": "2", "heron.b": "x=y", "empty": ""}, got); err != nil || diff != "" {
		t.Error(diff, err)
	}
	if _, err := ParseArgsFile([]byte("a=1\nhunter2\n")); err == nil || err.Error() != "line 2 is not NAME=VALUE" {
		t.Error(err)
	}
}

func TestArgsFileInAnotherEncodingIsRefused(t *testing.T) {
	for text, want := range map[string]string{"# \xe9\na=caf\xe9": "line 2: the byte 0xE9", "a\x00=\x001\x00": "UTF-16", "a=1\x1a": "Ctrl-Z"} {
		if _, err := ParseArgsFile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseArgsFile(f *testing.F) {
	f.Add([]byte("a=1\r\n# b\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		values, _ := ParseArgsFile(data)
		for name, value := range values {
			if name == "" || strings.ContainsAny(name+value, "\r\n") {
				t.Errorf("%q=%q", name, value)
			}
		}
	})
}

func TestAValueIsTakenLiterally(t *testing.T) {
	for value, want := range map[string]string{`"beta"`: "quotes", "beta # new": "line of its own"} {
		kit := mustLoad(t, specFS(mixinHeader+"args: {channel: {required: true, enum: [beta]}}"), map[string]string{"channel": value})
		if len(kit.Problems) != 1 || !strings.Contains(kit.Problems[0].Help, want) {
			t.Errorf("%s: %+v", value, kit.Problems)
		}
	}
}

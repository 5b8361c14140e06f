package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/kitcheck"
	"github.com/cursorkit/cursorkit/internal/kittest"
	"github.com/cursorkit/cursorkit/internal/release"
	"github.com/cursorkit/cursorkit/internal/store"
	"github.com/cursorkit/cursorkit/kitspec"
)

// openTestKits opens the kit and its companions, each with the arguments of its own tck.yaml.
func openTestKits(c *cli.Context) (kitcheck.Companions, error) {
	loader, err := newKitLoader(c)
	if err != nil {
		return nil, err
	}
	first, err := loader.Open(c.Context, c.Args().First())
	if err != nil {
		return nil, err
	}
	kits := kitcheck.Companions{first}
	others, err := loader.OpenCompanions(c.Context, c.StringSlice("with"))
	for _, other := range others {
		if other.Is(first) {
			_ = other.Source.Close()
		} else {
			kits = append(kits, other)
		}
	}
	if err == nil {
		err = loader.CheckArgsTaken()
	}
	for i := 0; i < len(kits) && err == nil; i++ {
		k := &kits[i]
		if k.Kit.V3 != nil {
			err = fmt.Errorf(`%s is a v3 kit, and test runs only v1 and v2 kits; check it with "cursorkit lint", and run it with sbx`, k.Kit.Path)
			break
		}
		if k.Kit.Err() != nil {
			continue // composing reports it
		}
		var args map[string]string
		if args, err = kittest.Args(k.Source.FS, k.Kit, loader.Args); err != nil {
			err = fmt.Errorf("%s: %w", k.Source.Label, err)
		} else {
			k.Kit, err = kitcheck.Load(k.Source, args)
		}
	}
	if err != nil {
		kits.Close()
		return nil, err
	}
	return kits, nil
}

// buildTestImage builds the sandbox kit's Dockerfile, or that of the parent whose image it takes, if there is one.
func buildTestImage(c *cli.Context, kits kitcheck.Companions, composed *kitspec.Kit, building release.BuildOptions, scratch string, opts *kittest.Options) error {
	for _, isOwner := range []func(*kitspec.Kit) bool{
		func(k *kitspec.Kit) bool { return k.Name.Value == composed.Name.Value },
		func(k *kitspec.Kit) bool {
			return k.Sandbox.Image.IsSet() && k.Path == composed.Sandbox.Image.Span().File
		},
	} {
		i := slices.IndexFunc(kits, func(k kitcheck.Opened) bool { return k.Kit.Kind.Value == kitspec.KindSandbox && isOwner(k.Kit) })
		if i < 0 {
			continue
		}
		kit := release.Kit{Source: kits[i].Source, Spec: kits[i].Kit}
		found, err := kit.Source.FindBuild(kit.Spec)
		if err != nil {
			return err
		}
		if found.Dockerfile == "" {
			continue
		}
		// Through a layout, since Load would choose an engine of its own.
		p := newPublisher(c)
		p.Progress = func(line string) {
			if !strings.Contains(line, "[platforms]") { // the other platform is left out on purpose
				tell(c, "%s", line)
			}
		}
		ref, err := store.ParseTagged(p.Client, "oci:"+scratch+":test:latest")
		if err != nil {
			return err
		}
		building.Platforms = []v1.Platform{{OS: "linux", Architecture: runtime.GOARCH}}
		built, err := p.Build(c.Context, kit, building, []store.Ref{ref})
		if err != nil {
			return err
		}
		opts.Image = found.Dockerfile
		opts.Built, err = kittest.ReadBuilt(scratch, built.Digest)
		return err
	}
	return nil
}

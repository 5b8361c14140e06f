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
func openTestKits(c *cli.Context) (companions, error) {
	loader, err := newKitLoader(c)
	if err != nil {
		return nil, err
	}
	src, kit, err := loader.open(c.Args().First())
	if err != nil {
		return nil, err
	}
	kits := companions{{src, kit}}
	others, err := openCompanions(loader, c.StringSlice("with"))
	for _, other := range others {
		if other.is(src, kit) {
			_ = other.src.Close()
		} else {
			kits = append(kits, other)
		}
	}
	if err == nil {
		err = loader.checkArgsTaken()
	}
	for i := 0; i < len(kits) && err == nil; i++ {
		k := &kits[i]
		if k.kit.V3 != nil {
			err = fmt.Errorf(`%s is a v3 kit, and test runs only v1 and v2 kits; check it with "cursorkit lint", and run it with sbx`, k.kit.Path)
			break
		}
		if k.kit.Err() != nil {
			continue // composing reports it
		}
		var args map[string]string
		if args, err = kittest.Args(k.src.FS, k.kit, loader.args); err != nil {
			err = fmt.Errorf("%s: %w", k.src.Label, err)
		} else {
			k.kit, err = kitcheck.Load(k.src, args)
		}
	}
	if err != nil {
		kits.close()
		return nil, err
	}
	return kits, nil
}

// buildTestImage builds the sandbox kit's Dockerfile, or that of the parent whose image it takes, if there is one.
func buildTestImage(c *cli.Context, kits companions, composed *kitspec.Kit, building release.BuildOptions, scratch string, opts *kittest.Options) error {
	for _, isOwner := range []func(*kitspec.Kit) bool{
		func(k *kitspec.Kit) bool { return k.Name.Value == composed.Name.Value },
		func(k *kitspec.Kit) bool {
			return k.Sandbox.Image.IsSet() && k.Path == composed.Sandbox.Image.Span().File
		},
	} {
		i := slices.IndexFunc(kits, func(k companion) bool { return k.kit.Kind.Value == kitspec.KindSandbox && isOwner(k.kit) })
		if i < 0 {
			continue
		}
		kit := release.Kit{Source: kits[i].src, Spec: kits[i].kit}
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

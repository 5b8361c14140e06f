package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/kitcheck"
	"github.com/cursorkit/cursorkit/internal/registry"
	"github.com/cursorkit/cursorkit/internal/source"
	"github.com/cursorkit/cursorkit/internal/textfile"
	"github.com/cursorkit/cursorkit/internal/words"
	"github.com/cursorkit/cursorkit/kitspec"
)

// kitFlags are the flags of a command that reads kits through a kitLoader.
func kitFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		&cli.StringSliceFlag{Name: "kit-arg", Usage: "set an argument, as `[KIT.]NAME=VALUE`", KeepSpace: true},
		&cli.StringSliceFlag{Name: "kit-args-file", Usage: "read NAME=VALUE lines from `FILE`", TakesFile: true},
		plainHTTPFlag(),
	)
}

// A kitLoader opens kits with the arguments that the user gave. It is safe for
// concurrent use.
type kitLoader struct {
	c      *cli.Context
	client *registry.Client
	args   map[string]string

	mu      sync.Mutex
	untaken map[string]bool
}

func newKitLoader(c *cli.Context) (*kitLoader, error) {
	l := &kitLoader{c: c, client: registryClient(c), args: map[string]string{}, untaken: map[string]bool{}}
	for _, name := range c.StringSlice("kit-args-file") {
		values, err := interruptibly(c.Context, func() (map[string]string, error) { return readArgsFile(name) })
		if err != nil {
			return nil, fmt.Errorf("--kit-args-file %s: %w", name, err)
		}
		for _, arg := range slices.Sorted(maps.Keys(values)) {
			if value := values[arg]; strings.IndexAny(value, `"'“‘`) == 0 || strings.Contains(value, " #") {
				tell(c, "%s: the value of %q is taken as written, with its quotes or # comment", name, arg)
			}
		}
		maps.Copy(l.args, values)
	}
	for _, arg := range c.StringSlice("kit-arg") {
		name, value, ok := strings.Cut(arg, "=")
		if !ok || name == "" {
			return nil, usageError(c, "--kit-arg takes NAME=VALUE")
		}
		l.args[name] = value
	}
	for name := range l.args {
		l.untaken[name] = true
	}
	return l, nil
}

func readArgsFile(name string) (map[string]string, error) {
	data, err := textfile.ReadNamed(name)
	if err != nil {
		return nil, err
	}
	return kitspec.ParseArgsFile(data)
}

// open loads a kit, valid or not. The caller closes the source.
func (l *kitLoader) open(ref string) (*source.Source, *kitspec.Kit, error) {
	src, err := source.Open(l.c.Context, l.client, ref)
	if err != nil {
		return nil, nil, err
	}
	kit, err := l.load(src)
	if err != nil {
		_ = src.Close()
		return nil, nil, err
	}
	return src, kit, nil
}

func (l *kitLoader) load(src *source.Source) (*kitspec.Kit, error) {
	kit, err := kitcheck.Load(src, l.args)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// A spec that could not be read may declare any of them.
	maps.DeleteFunc(l.untaken, func(name string, _ bool) bool { return !kit.Kind.IsSet() || kit.TakesArg(name) })
	return kit, nil
}

// with keeps a kit open for as long as use runs.
func (l *kitLoader) with(ref string, use func(*source.Source, *kitspec.Kit) error) error {
	src, kit, err := l.open(ref)
	if err != nil {
		return err
	}
	defer src.Close()
	return use(src, kit)
}

// checkArgsTaken fails, as sbx does, on an argument that no kit declares.
func (l *kitLoader) checkArgsTaken() error {
	if len(l.untaken) == 0 {
		return nil
	}
	return fmt.Errorf("no kit declares the argument %s: check the spelling against the spec's args",
		words.Or(words.QuoteAll(slices.Sorted(maps.Keys(l.untaken)))))
}

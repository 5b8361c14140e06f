package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/cursorkit/cursorkit/internal/atomicfile"
	"github.com/cursorkit/cursorkit/internal/kittest"
	"github.com/cursorkit/cursorkit/internal/report"
	"github.com/cursorkit/cursorkit/kitspec"
)

// insideFlag is how the test calls this executable in its container.
const insideFlag = "inside-container"

// never is the time limit that --timeout 0 stands for.
const never = 100 * 365 * 24 * time.Hour

func testCommand() *cli.Command {
	// A test runs on this machine's platform, and kitFlags has --plain-http.
	building := slices.DeleteFunc(buildFlags(), func(f cli.Flag) bool { return f.Names()[0] == "platform" || f.Names()[0] == "plain-http" })
	return &cli.Command{
		Name:      "test",
		Category:  groupAuthor,
		Usage:     "run a kit's setup in a container, under its network policy",
		ArgsUsage: "KIT",
		Description: `Runs the kit's install and startup steps in its image, as sbx would, with only the kit's
hosts in reach. A kit with a Dockerfile is built first. Needs Linux, and Docker or podman.

Examples:
   cursorkit test kits/cursor --with kits/tools --junit report.xml`,
		Flags: kitFlags(append([]cli.Flag{
			withFlag(),
			&cli.StringFlag{Name: "image", Usage: "run in the image `REF`, and build nothing"},
			oneOf("runtime", "run under `NAME`", "auto", string(kittest.Docker), string(kittest.Podman)),
			timeoutFlag("a step", "10m"),
			&cli.StringFlag{Name: "container-workspace", Usage: "put the empty workspace at `PATH` in the container"},
			&cli.StringSliceFlag{Name: "ignore", Usage: "let a second start change files that match `PATTERN`"},
			&cli.StringFlag{Name: "junit", Usage: "also write a JUnit report to `FILE`", TakesFile: true},
			&cli.BoolFlag{Name: insideFlag, Hidden: true},
		}, building...)...),
		Action: testKit,
	}
}

func testKit(c *cli.Context) error {
	if c.Bool(insideFlag) {
		err := kittest.Inside(c.Context, c.Args().Slice(), os.Stdin, report.Direct(c.App.Writer))
		if errors.Is(err, kittest.ErrCannotRun) {
			return &exitError{127, err.Error()}
		}
		return err
	}
	engines, err := checkTestFlags(c)
	if err != nil {
		return err
	}
	building, err := parseBuildOptions(c)
	if err != nil {
		return err
	}
	kits, err := openTestKits(c)
	if err != nil {
		return err
	}
	defer kits.Close()
	var specs []*kitspec.Kit
	for _, k := range kits {
		specs = append(specs, k.Kit)
	}
	composed, err := kittest.Compose(specs)
	if err != nil {
		return fmt.Errorf("sbx would not create this sandbox:\n%w", err)
	}
	opts := kittest.Options{
		Image: c.String("image"), Self: []string{c.Command.Name, "--" + insideFlag, "--"},
		Workspace: c.String("container-workspace"), Timeout: cmp.Or(timeOf(c, "timeout"), never), Ignore: c.StringSlice("ignore"),
		Progress: notifier(c),
	}
	if opts.Engine, err = kittest.FindEngine(c.Context, engines...); err != nil {
		return err
	}
	if opts.Image == "" {
		opts.Image = kittest.DefaultImage(composed, specs)
		scratch, err := os.MkdirTemp("", "cursorkit-image")
		if err != nil {
			return fmt.Errorf("cannot make a temporary directory; check TMPDIR: %w", err)
		}
		defer os.RemoveAll(scratch)
		if err := buildTestImage(c, kits, composed, building, scratch, &opts); err != nil {
			return err
		}
	}
	outcome, err := kittest.Run(c.Context, composed, opts)
	if err == nil {
		err = reportTest(c, outcome)
	}
	if err == nil && !outcome.Passed {
		return errReported
	}
	return err
}

// checkTestFlags returns the engines to try.
func checkTestFlags(c *cli.Context) ([]kittest.Engine, error) {
	if err := wantArgs(c, 1, 1); err != nil {
		return nil, err
	}
	if dir := c.String("container-workspace"); dir != "" && (!path.IsAbs(dir) || path.Clean(dir) != dir || dir == "/") {
		return nil, usageError(c, "--container-workspace takes a plain absolute path, such as /home/dev/project")
	}
	if file := c.String("junit"); file != "" {
		if info, err := os.Stat(filepath.Dir(file)); err != nil || !info.IsDir() {
			return nil, usageError(c, "--junit: there is no directory %s", filepath.Dir(file))
		}
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			return nil, usageError(c, "--junit takes a file, and %s is a directory", file)
		}
	}
	if name := c.String("runtime"); name != "auto" {
		return []kittest.Engine{kittest.Engine(name)}, nil
	}
	return []kittest.Engine{kittest.Docker, kittest.Podman}, nil
}

func reportTest(c *cli.Context, outcome *kittest.Result) (err error) {
	if c.Bool("json") {
		err = report.JSON(c.App.Writer, outcome)
	} else {
		err = report.KitTest(c.App.Writer, outcome)
	}
	if file := c.String("junit"); file != "" {
		err = errors.Join(err, atomicfile.WriteFunc(file, 0o644, func(w io.Writer) error { return report.JUnit(w, outcome) }))
	}
	return err
}

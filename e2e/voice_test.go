//go:build linux

package e2e

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cursorkit/cursorkit/internal/testrig"
	"github.com/cursorkit/cursorkit/internal/testrig/standin"
)

// A voiceRow says how to run one command. SERVER stands for a loopback address.
type voiceRow struct {
	works   string   // succeeds in a voiceRig's directory
	missing []string // name something that is absent
	remote  []string // need the network
	reads   []string // wait for stdin
	before  string   // prepares for works
	needs   string   // a program
	// failed and usage are the exit codes where they are not 1 and 2.
	failed, usage int
	// refused is the code of a command that cannot work in the rig at all.
	refused int
}

func voiceTable() map[string]voiceRow {
	const (
		ref     = "SERVER/acme/demo-kit:v1"
		git     = "git+http://SERVER/kits.git"
		packed  = "oci:packed:demo-kit:latest"
		pack    = "pack demo -o oci:packed"
		session = "acp start --no-confine"
		args    = "--kit-args-file /dev/stdin"
	)
	one := func(lines ...string) []string { return lines }
	return map[string]voiceRow{
		"init":     {works: "fresh"},
		"validate": {works: "demo", missing: one("absent"), remote: one(ref, git), reads: one("demo " + args)},
		"lint":     {works: "--fix --notes old", missing: one("absent", "--config absent", "--with absent", "--kit-args-file absent"), remote: one(ref), reads: one(args)},
		"rules":    {},
		"schema":   {},
		"inspect":  {works: "demo", missing: one("absent", "absent.zip", "oci:absent:demo:v1"), remote: one(ref, git)},
		"diff":     {works: "demo old", missing: one("demo absent"), remote: one("demo " + ref)},
		"route":    {works: "demo example.com", missing: one("absent example.com"), remote: one(ref + " example.com")},
		"migrate":  {works: "--to 3 demo", missing: one("absent"), remote: one("--diff " + ref)},
		"test":     {works: "demo", missing: one("absent"), remote: one(ref), refused: 1},
		"build":    {works: "demo", missing: one("absent"), remote: one("demo --push -t " + ref)},
		"pack":     {works: "demo -o demo.zip", missing: one("absent"), remote: one(ref)},
		"push":     {works: "demo " + packed, missing: one("absent " + packed), remote: one("demo " + ref)},
		"pull":     {works: packed + " pulled", before: pack, missing: one("oci:absent:demo:v1 pulled"), remote: one(ref + " pulled")},
		"publish":  {works: "demo", missing: one("absent"), remote: one("demo -t v1 --to SERVER/acme")},
		"list":     {missing: one("absent"), remote: one(ref)},
		"verify":   {works: packed, before: "publish demo --to oci:packed", missing: one("oci:absent:demo:v1"), remote: one(ref)},
		"slug":     {},
		"trust":    {},
		"exec": {
			works: "--explain", needs: "bwrap", failed: 125,
			missing: one("--kit absent -- true", "--workspace absent -- true"), remote: one("--kit " + ref + " -- true"),
		},
		"agent run":      {works: "--name chat hello", missing: one("--config absent hello", "--secret A=file:absent hello"), reads: one("-", "--config /dev/stdin hello")},
		"agent setup":    {works: "--download-url DOWNLOADS", remote: one("--download-url http://SERVER")},
		"loop":           {works: "--init", missing: one("--runner host --cwd absent"), failed: 64, usage: 64},
		"acp doctor":     {works: "--no-confine", missing: one("--cwd absent")},
		"acp start":      {works: "--no-confine", missing: one("--cwd absent", "--writable absent")},
		"acp prompt":     {works: "hello", before: session, missing: one("--file absent", "hello --attach absent"), reads: one("-")},
		"acp cancel":     {before: session},
		"acp set-policy": {works: "edit", before: session},
		"acp set-model":  {works: "composer-2.5", before: session},
		"acp models":     {before: session},
		"acp status":     {before: session},
		"acp sessions":   {before: session},
		"acp transcript": {before: session + "; acp prompt hello"},
		"acp stop":       {before: session},
		"completion":     {works: "bash"},
		"version":        {},
		"help":           {},
	}
}

func TestVoiceCoversEveryCommand(t *testing.T) {
	hasVoiceRow := func(path []string) bool {
		_, ok := voiceTable()[strings.Join(path, " ")]
		return ok
	}
	var walk func(path ...string)
	walk = func(path ...string) {
		page := mustCursorkit(t, nil, append([]string{"help"}, path...)...)
		if !strings.Contains(page, "COMMAND --help") {
			t.Errorf("voiceTable has no row for %q", path)
			return
		}
		for _, match := range regexp.MustCompile(`(?m)^   ([a-z][a-z-]*)  `).FindAllStringSubmatch(page, -1) {
			if sub := append(slices.Clone(path), match[1]); !hasVoiceRow(sub) {
				walk(sub...)
			}
		}
	}
	walk()
}

// inEveryCommand runs a test for each row.
func inEveryCommand(t *testing.T, test func(*voiceRig)) {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	t.Parallel()
	downloads := testrig.CursorDownloads(t)
	for name, row := range voiceTable() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if row.needs != "" {
				testrig.Need(t, row.needs)
			}
			row.works = strings.ReplaceAll(row.works, "DOWNLOADS", downloads)
			row.failed, row.usage = cmp.Or(row.failed, 1), cmp.Or(row.usage, 2)
			r := &voiceRig{T: t, voiceRow: row, name: name, env: testrig.NoEngines(t)}
			path := os.Getenv("PATH")
			if strings.HasPrefix(name, "acp") || name == "agent run" || name == "loop" {
				path = standin.Install(t) + ":" + path
			}
			r.env = append(r.env, "PATH="+path)
			test(r)
		})
	}
}

func TestVoiceWrongUsage(t *testing.T) {
	inEveryCommand(t, func(r *voiceRig) {
		r.reset()
		r.run("--no-such-flag").wantFailure(r.usage, "unknown flag --no-such-flag", "--help")
		// Each flag that takes a time, a number or one of a few words.
		typed := regexp.MustCompile(`(?m)^   (--[a-z-]+)(, \S+)? (TIME|N|FORMAT|MODE|PLACE|PHASE|POLICY|TEMPLATE|OS/ARCH)\b`)
		for _, match := range typed.FindAllStringSubmatch(r.run("--help").stdout.String(), -1) {
			r.run(r.works+" "+match[1]+" wr@ng").wantFailure(r.usage, "wr@ng", "--help")
		}
		for _, line := range r.missing {
			r.run(line).wantFailure(r.failed, "absent").wantAdvice()
		}
	})
}

func TestVoiceJSON(t *testing.T) {
	offStyle := regexp.MustCompile(`"([A-Z]\w*|\w+[_-]\w+)": ?|": ?null`)
	inEveryCommand(t, func(r *voiceRig) {
		if r.prepare(); r.refused != 0 || !strings.Contains(r.run("--help").stdout.String(), "   --json") {
			return
		}
		got := r.run(r.works + " --json")
		// The ACP skill that scripts were written for has elapsed_ms.
		text := strings.ReplaceAll(got.stdout.String(), `"elapsed_ms"`, `"elapsedMs"`)
		if got.code != 0 || !strings.ContainsAny(text[:min(1, len(text))], "{[") || offStyle.MatchString(text) {
			r.Errorf("want JSON in camelCase and with no null, not %q: %s", offStyle.FindAllString(text, -1), got)
		}
	})
}

func TestVoiceLostOutput(t *testing.T) {
	inEveryCommand(t, func(r *voiceRig) {
		if r.refused != 0 {
			return
		}
		full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
		r.must(err)
		defer full.Close()
		r.prepare()
		got := r.command(r.works)
		got.cmd.Stdout = full
		got.wait().wantFailure(r.failed, "stdout", "no space left").wantAdvice()

		reader, closed, err := os.Pipe()
		r.must(err)
		r.must(reader.Close())
		defer closed.Close()
		r.prepare()
		got = r.command(r.works)
		got.cmd.Stdout = closed
		if got.wait(); got.code != 141 || strings.Contains(got.stderr.String(), "pipe") {
			r.Errorf("want a quiet exit 141 on a closed pipe: %s", got)
		}
	})
}

func TestVoiceNoNetwork(t *testing.T) {
	inEveryCommand(t, func(r *voiceRig) {
		for _, line := range r.remote {
			if strings.Contains(line, "git+") {
				testrig.Need(r, "git")
			}
			// A port that is connected from is ours for as long as it is open, and refuses others.
			server := httptest.NewServer(http.NotFoundHandler())
			holder, err := net.Dial("tcp", server.Listener.Addr().String())
			r.must(err)
			address := holder.LocalAddr().String()
			r.reset()
			r.run(strings.ReplaceAll(line, "SERVER", address)).wantFailure(r.failed, address).wantAdvice()
			r.must(holder.Close())
			server.Close()
		}
	})
}

func TestVoiceInterrupted(t *testing.T) {
	inEveryCommand(t, func(r *voiceRig) {
		for i, line := range r.remote {
			asked, hungUp := make(chan struct{}, 100), make(chan struct{}, 100)
			var started atomic.Int32
			stalled := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
				started.Add(1)
				asked <- struct{}{}
				_, _ = io.Copy(io.Discard, request.Body)
				<-request.Context().Done()
				hungUp <- struct{}{}
			}))
			r.reset()
			got := r.command(strings.ReplaceAll(line, "SERVER", stalled.Listener.Addr().String()))
			r.must(got.cmd.Start())
			select {
			case <-asked:
			case <-time.After(30 * time.Second):
			}
			r.must(got.cmd.Process.Signal([]os.Signal{os.Interrupt, syscall.SIGTERM}[i%2]))
			got.wait().wantFailure(130, "interrupted")
			for range started.Load() { // a process that was left would hold its connection
				select {
				case <-hungUp:
				case <-time.After(30 * time.Second):
					r.Errorf("a connection outlived %s", got)
				}
			}
			stalled.CloseClientConnections()
			stalled.Close()
		}
		for _, line := range r.reads {
			r.reset()
			got := r.command(line)
			stdin, err := got.cmd.StdinPipe()
			r.must(err)
			r.must(got.cmd.Start())
			// More than a pipe holds, so the command is reading once this returns.
			_, err = stdin.Write(bytes.Repeat([]byte("\n"), 200<<10))
			r.must(err)
			r.must(got.cmd.Process.Signal(os.Interrupt))
			got.wait().wantFailure(130, "interrupted")
		}
	})
}

// Each is a script that spoils the rig's directories, in a mount namespace of its own.
func TestVoiceCannotWrite(t *testing.T) {
	testrig.Need(t, "unshare", "mount")
	testrig.NeedRoot(t)
	const script = `
		readOnly() { for dir; do mount --bind -o ro "$RIG/$dir" "$RIG/$dir"; done; }
		full() {
			pages=$1; shift
			for dir; do
				cd "$RIG/$dir"; mount -t tmpfs -o size=1m full "$RIG/$dir"; cp -a . "$RIG/$dir"
				cat /dev/zero > "$RIG/$dir/ballast" 2>/dev/null || truncate -s -$((pages * 4096)) "$RIG/$dir/ballast"
			done
		}
		list() { cd "$RIG"; find work home tmp -type f -exec cksum {} + -o -name '*cursorkit-*' -print | sort -k3; }
		set -e; eval "$SPOIL"; list > "$RIG/before"; cd "$RIG/work"; set +e
		"$@"; code=$?
		case $2 in acp) "$1" acp stop >/dev/null 2>&1; esac
		list > "$RIG/after"; exit $code`
	inEveryCommand(t, func(r *voiceRig) {
		spoils := []string{"readOnly work", "readOnly home tmp", "unset HOME", "full 0 work", "full 1 work home", "full 0 home tmp"}
		if strings.HasPrefix(r.before, "acp") { // the daemon writes, so "acp start" stands for these
			r.before, r.refused, spoils = "", 3, spoils[1:2]
		}
		if r.name == "acp doctor" { // only the agent writes
			r.failed = 4
		}
		for _, spoil := range spoils {
			r.prepare()
			got := r.command(r.works)
			got.cmd.Args = append([]string{"unshare", "-m", "sh", "-c", script, "sh"}, got.cmd.Args...)
			got.cmd.Path, _ = exec.LookPath("unshare")
			got.cmd.Env, got.line = append(got.cmd.Env, "RIG="+r.dir, "SPOIL="+spoil), spoil+": "+got.line
			if got.wait(); got.code == 0 || got.code == r.refused {
				continue
			}
			got.wantFailure(r.failed).wantAdvice()
			before, _ := os.ReadFile(filepath.Join(r.dir, "before"))
			after, err := os.ReadFile(filepath.Join(r.dir, "after"))
			r.must(err)
			for line := range strings.Lines(string(after)) {
				// What a layout or the cache has taken whole serves the next run. The agent writes in .cursor.
				if !bytes.Contains(before, []byte(line)) && !regexp.MustCompile(`/sha256[/-]\w+\n|/oci-layout\n|(lock|holder)\n|/\.cursor/`).MatchString(line) {
					r.Errorf("left behind %q: %s", line, got)
				}
			}
		}
	})
}

// A voiceRig has a work directory with two kits, and a home and a temp directory beside it.
type voiceRig struct {
	*testing.T
	voiceRow
	name, dir string
	env       []string
}

func (r *voiceRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *voiceRig) reset() {
	r.dir = testrig.ShortTempDir(r)
	for name, content := range map[string]string{
		"work/demo/spec.yaml": `schemaVersion: "2"
kind: sandbox
name: demo
sandbox:
  image: registry.example/acme/demo-image:latest
  entrypoint: [/hello]
permissions:
  network:
    allow: [example.com]
`,
		"work/demo/Dockerfile": `FROM scratch
ARG TARGETARCH
COPY <<END /etc/passwd
agent:x:1000:1000::/home/agent:/hello
END
COPY --chmod=755 hello-$TARGETARCH /hello
WORKDIR /home
USER agent
WORKDIR /home/agent/workspace
LABEL com.docker.sandboxes.flavor="demo"
`,
		"work/demo/hello-amd64":        testrig.StubProgram("amd64"),
		"work/demo/hello-arm64":        testrig.StubProgram("arm64"),
		"work/demo/files/home/numbers": strings.Repeat("0123456789\n", 1000),
		"work/old/spec.yaml":           "schemaVersion: \"1\"\nkind: mixin\nname: old\n",
		"home/.keep":                   "",
		"tmp/.keep":                    "",
	} {
		path := filepath.Join(r.dir, name)
		r.must(os.MkdirAll(filepath.Dir(path), 0o755))
		r.must(os.WriteFile(path, []byte(content), 0o644))
	}
	if strings.HasPrefix(r.name, "acp") {
		stop := r.program(context.WithoutCancel(r.Context()), "acp stop")
		r.Cleanup(func() { _ = stop.cmd.Run() })
	}
}

func (r *voiceRig) prepare() {
	r.Helper()
	r.reset()
	if r.before == "" {
		return
	}
	for line := range strings.SplitSeq(r.before, "; ") {
		if got := r.program(r.Context(), line).wait(); got.code != 0 {
			r.Fatal(got)
		}
	}
}

// A voiceRun is one run of the binary.
type voiceRun struct {
	rig            *voiceRig
	line           string
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	code           int
}

func (r *voiceRig) program(ctx context.Context, line string) *voiceRun {
	run := &voiceRun{rig: r, line: line, cmd: exec.CommandContext(ctx, filepath.Join(binDir, "cursorkit"), strings.Fields(line)...)}
	run.cmd.Dir, run.cmd.Stdout, run.cmd.Stderr = filepath.Join(r.dir, "work"), &run.stdout, &run.stderr
	run.cmd.Env = append(slices.Clone(r.env), "HOME="+r.dir+"/home", "TMPDIR="+r.dir+"/tmp")
	run.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from any terminal
	return run
}

func (r *voiceRig) command(args string) *voiceRun {
	ctx, stop := context.WithTimeout(r.Context(), 2*time.Minute)
	r.Cleanup(stop)
	return r.program(ctx, r.name+" "+args)
}

func (r *voiceRig) run(args string) *voiceRun { return r.command(args).wait() }

// wait also checks that no temporary file is left.
func (run *voiceRun) wait() *voiceRun {
	r := run.rig
	r.Helper()
	if run.cmd.Process == nil {
		r.must(run.cmd.Start())
	}
	_ = run.cmd.Wait()
	run.code = run.cmd.ProcessState.ExitCode()
	_ = fs.WalkDir(os.DirFS(r.dir), ".", func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".tmp") || filepath.Dir(path) == "tmp" && path != "tmp/.keep" && !strings.Contains(path, "acp") {
			r.Errorf("left behind %s: %s", path, run)
		}
		return nil
	})
	return run
}

func (run *voiceRun) String() string {
	return run.line + " ended with " + run.cmd.ProcessState.String() + ":\n" + run.message()
}

// message includes validate's verdict, which is its result.
func (run *voiceRun) message() string {
	if run.rig.name == "validate" || run.rig.name == "acp doctor" {
		return run.stdout.String() + run.stderr.String()
	}
	return run.stderr.String()
}

func (run *voiceRun) wantFailure(code int, parts ...string) *voiceRun {
	run.rig.Helper()
	if os.Getenv("VOICE_SHOW") != "" {
		run.rig.Log(run)
	}
	raw := regexp.MustCompile(`: (open|openat|mkdir|mkdirat|stat|lstat|statat|rename|write|dial tcp) \S+: |(Get|Head|Post|Put) "http|connect: |\*\w+\.\w+|\.tmp\b|goroutine|context canceled`)
	agentsOwn := regexp.MustCompile(`stand-in: .*`)
	lacks := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(run.message(), part) })
	if run.code != code || lacks || raw.MatchString(agentsOwn.ReplaceAllString(run.message(), "")) {
		run.rig.Errorf("want exit %d and %q in plain words: %s", code, parts, run)
	}
	return run
}

// wantAdvice looks for a clause that tells the user to do something.
func (run *voiceRun) wantAdvice() {
	run.rig.Helper()
	if !regexp.MustCompile(`(?im)(^\s*|[.;:,] )(check|free|make|set|use|pass|create|start|choose|run|name|install) `).MatchString(run.message()) {
		run.rig.Errorf("the message does not say what to do: %s", run)
	}
}

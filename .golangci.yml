version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: only cmd and internal/report print; take a callback or a writer
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        test-code:
          files: ["!$test", "!**/internal/testrig/**"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/testrig
              desc: the test rig is for tests
            - pkg: pgregory.net/rapid
              desc: property testing is for tests
        # The library reads an fs.FS. It knows nothing of networks, processes or terminals.
        library:
          files: ["**/kitspec/**", "**/schema/**", "!$test"]
          deny:
            - pkg: net/http
            - pkg: os/exec
            - pkg: golang.org/x/term
            - pkg: oras.land
            - pkg: github.com/google/go-containerregistry
            - pkg: github.com/cursorkit/cursorkit/internal/artifact
            - pkg: github.com/cursorkit/cursorkit/internal/acp
            - pkg: github.com/cursorkit/cursorkit/internal/agent
            - pkg: github.com/cursorkit/cursorkit/internal/egress
            - pkg: github.com/cursorkit/cursorkit/internal/image
            - pkg: github.com/cursorkit/cursorkit/internal/kittest
            - pkg: github.com/cursorkit/cursorkit/internal/loop
            - pkg: github.com/cursorkit/cursorkit/internal/proc
            - pkg: github.com/cursorkit/cursorkit/internal/registry
            - pkg: github.com/cursorkit/cursorkit/internal/sandbox
            - pkg: github.com/cursorkit/cursorkit/internal/source
            - pkg: github.com/cursorkit/cursorkit/internal/store
        # Imports go one way:
        #   cmd → release → lint, source, image    lint → cursor → kitspec → netpolicy, schema, yamltext
        #   source → artifact → kitspec            image, artifact → registry
        below-cmd:
          files: ["!**/cmd/**", "!$test"]
          deny:
            - pkg: github.com/urfave/cli
              desc: only cmd parses the command line
        below-release:
          files: ["!**/cmd/**", "!**/internal/report/**", "!**/internal/release/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/release
        below-report:
          files: ["!**/cmd/**", "!**/internal/report/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/report
              desc: return values or take a callback, and let cmd print
        below-lint:
          files: ["**/kitspec/*.go", "**/kitspec/cursor/**", "**/internal/source/**", "**/internal/artifact/**", "**/internal/image/**", "**/internal/recipe/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/kitspec/lint
        below-cursor:
          files: ["**/kitspec/*.go", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/kitspec/cursor
        below-source:
          files: ["**/internal/artifact/**", "**/internal/image/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/source
        beside-image:
          files: ["**/internal/artifact/**", "**/internal/source/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/image
        # These know nothing of kits, so that anything may import them.
        leaves:
          files: ["**/internal/atomicfile/**", "**/internal/environ/**", "**/internal/proc/**", "**/internal/registry/**", "**/internal/secret/**", "**/internal/textdiff/**", "**/internal/textfile/**", "**/internal/words/**", "**/internal/workspace/**", "**/internal/yamltext/**", "**/internal/shape/**", "**/internal/shell/**", "**/kitspec/netpolicy/**", "**/schema/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cursorkit/cursorkit/internal/atomicfile
            - github.com/cursorkit/cursorkit/internal/environ
            - github.com/cursorkit/cursorkit/internal/proc
            - github.com/cursorkit/cursorkit/internal/registry
            - github.com/cursorkit/cursorkit/internal/secret
            - github.com/cursorkit/cursorkit/internal/textdiff
            - github.com/cursorkit/cursorkit/internal/textfile
            - github.com/cursorkit/cursorkit/internal/words
            - github.com/cursorkit/cursorkit/internal/workspace
            - github.com/cursorkit/cursorkit/internal/yamltext
          deny:
            - pkg: github.com/cursorkit/cursorkit/
        # Scripts, blobs and images are handled without the model of a kit.
        below-kitspec:
          files: ["**/internal/fetch/**", "**/internal/store/**", "**/internal/image/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/kitspec$
            - pkg: github.com/cursorkit/cursorkit/kitspec/cursor
            - pkg: github.com/cursorkit/cursorkit/internal/recipe
            - pkg: github.com/cursorkit/cursorkit/internal/kitcheck
        # What reads, checks or publishes a kit starts no agent and no sandbox. Lint reads sandbox.json, and no more.
        kits:
          files: ["**/internal/artifact/**", "**/internal/audit/**", "**/internal/config/**", "**/internal/fetch/**", "**/internal/hub/**", "**/internal/image/**", "**/internal/imagecheck/**", "**/internal/inspect/**", "**/internal/kitcheck/**", "**/internal/migrate/**", "**/internal/provenance/**", "**/internal/recipe/**", "**/internal/release/**", "**/internal/scaffold/**", "**/internal/sign/**", "**/internal/source/**", "**/internal/store/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/cursorkit/cursorkit/internal/sandbox/policy
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/acp
            - pkg: github.com/cursorkit/cursorkit/internal/agent
            - pkg: github.com/cursorkit/cursorkit/internal/egress
            - pkg: github.com/cursorkit/cursorkit/internal/kittest
            - pkg: github.com/cursorkit/cursorkit/internal/loop
            - pkg: github.com/cursorkit/cursorkit/internal/sandbox
        # What runs an agent or a command publishes nothing. Among themselves:
        #   acp/daemon → acp/state → acp → agent    loop, agent/adapter → agent
        #   agent → agent/runner → agent/install, sandbox    sandbox, sandbox/policy, kittest → egress
        #   sandbox/autorun → sandbox, sandbox/policy
        running:
          files: ["**/internal/acp/**", "**/internal/agent/**", "**/internal/egress/**", "**/internal/kittest/**", "**/internal/loop/**", "**/internal/sandbox/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/audit
            - pkg: github.com/cursorkit/cursorkit/internal/hub
            - pkg: github.com/cursorkit/cursorkit/internal/image$
            - pkg: github.com/cursorkit/cursorkit/internal/image/native
            - pkg: github.com/cursorkit/cursorkit/internal/imagecheck
            - pkg: github.com/cursorkit/cursorkit/internal/provenance
            - pkg: github.com/cursorkit/cursorkit/internal/sign
        below-loop:
          files: ["**/internal/acp/**", "**/internal/agent/**", "**/internal/kittest/**", "**/internal/sandbox/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/loop
        below-acp:
          files: ["**/internal/agent/**", "**/internal/kittest/**", "**/internal/loop/**", "**/internal/sandbox/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/acp
        below-kittest:
          files: ["**/internal/acp/**", "**/internal/agent/**", "**/internal/loop/**", "**/internal/sandbox/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/kittest
        below-agent:
          files: ["**/internal/egress/**", "**/internal/kittest/**", "**/internal/sandbox/**", "**/internal/agent/install/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/agent
        below-autorun:
          files: ["!**/cmd/**", "!**/internal/report/**", "!$test"]
          deny:
            - pkg: github.com/cursorkit/cursorkit/internal/sandbox/autorun
              desc: it may run a command unconfined, in place of this process; use package sandbox
        # Confinement takes a Spec, and does not know where that came from.
        confinement:
          files: ["**/internal/egress/**", "**/internal/sandbox/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/cursorkit/cursorkit/internal/egress
            - github.com/cursorkit/cursorkit/internal/proc
            - github.com/cursorkit/cursorkit/internal/sandbox/inner
            - github.com/cursorkit/cursorkit/kitspec$
            - github.com/cursorkit/cursorkit/kitspec/netpolicy
            - github.com/cursorkit/cursorkit/internal/environ
            - github.com/cursorkit/cursorkit/internal/words
          deny:
            - pkg: github.com/cursorkit/cursorkit/
        # It runs before other packages initialise only as long as it imports none.
        inner-stage:
          files: ["**/internal/sandbox/inner/**", "!$test"]
          list-mode: strict
          allow: [syscall$, unsafe$]
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: (^cmd/|^examples/|_test\.go$)
        linters: [forbidigo]
      # Public packages document every name; inside, a comment has to earn its place.
      - path: ^(internal|cmd|e2e)/
        linters: [revive]
        text: "^exported: exported .* should have comment"

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

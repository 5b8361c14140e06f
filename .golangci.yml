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
            - pkg: github.com/cursorkit/cursorkit/internal/image
            - pkg: github.com/cursorkit/cursorkit/internal/proc
            - pkg: github.com/cursorkit/cursorkit/internal/registry
            - pkg: github.com/cursorkit/cursorkit/internal/source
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
          files: ["**/kitspec/*.go", "**/kitspec/cursor/**", "**/internal/source/**", "**/internal/artifact/**", "**/internal/image/**", "!$test"]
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
        leaves:
          files:
            - "**/kitspec/netpolicy/**"
            - "**/schema/**"
            - "**/internal/atomicfile/**"
            - "**/internal/proc/**"
            - "**/internal/registry/**"
            - "**/internal/yamltext/**"
            - "!$test"
          deny:
            - pkg: github.com/cursorkit/cursorkit/kitspec
            - pkg: github.com/cursorkit/cursorkit/internal/artifact
            - pkg: github.com/cursorkit/cursorkit/internal/image
            - pkg: github.com/cursorkit/cursorkit/internal/source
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

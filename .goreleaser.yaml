# .github/workflows/release.yml runs this for a tag vX.Y.Z; make snapshot tries it out.
version: 2
project_name: cursorkit
# Not dist/, which --clean would empty of the kits published there.
dist: bin/release

git:
  ignore_tags: ["*/v*"] # releases of kits

builds:
  - main: ./cmd/cursorkit
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    tags: [urfave_cli_no_docs]
    ldflags: ["-s -w -X main.linkedVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: &published
      owner: root
      group: root
      mtime: "{{ .CommitDate }}"
    files:
      - src: LICENSE
        info: *published
      - src: README.md
        info: *published
      - src: cmd/cursorkit/completion/*
        dst: completions
        info: *published

checksum:
  name_template: checksums.txt

release:
  prerelease: auto

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  full:
    name: Every check, against real engines
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/cursorkit-ci/buildkit-*
          key: buildkit-${{ runner.arch }}-${{ hashFiles('.ci/run') }}
      - run: sudo env "PATH=$PATH" "HOME=$HOME" .ci/run
      - name: Let the runner save the caches that root wrote
        if: always()
        run: sudo chown -R "$USER" ~/.cache "$(go env GOPATH)"

  plain:
    name: The README's first commands, with only Go and make
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make demo
      - run: make test

  action:
    name: Our kits, through our own action
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          paths: |
            kits
            examples
          strict: true

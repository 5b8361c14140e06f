name: Prepare to publish
description: Installs cursorkit from this checkout, and what a Dockerfile with RUN needs.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
    - run: go install ./cmd/cursorkit
      shell: bash
    - uses: docker/setup-qemu-action@v3
    - uses: docker/setup-buildx-action@v3

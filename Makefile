# build, demo, test and bench need only Go. CONTRIBUTING.md covers the rest.

BIN ?= bin/cursorkit
DIST ?= dist
export CGO_ENABLED := 0

.PHONY: build hello demo test bench docs lint cross clean

# The tag drops a Markdown library that is never called and slows every start.
build:
	go build -tags urfave_cli_no_docs -o $(BIN) ./cmd/cursorkit

# The example kit's program, for each platform of its image.
hello:
	@for arch in amd64 arm64; do \
		GOOS=linux GOARCH=$$arch go build -trimpath -buildvcs=false -ldflags='-s -w' \
			-o examples/hello/bin/hello-$$arch ./examples/hello || exit; \
	done

demo: build hello
	$(BIN) lint --strict kits/cursor
	@mkdir -p $(DIST)
	$(BIN) pack kits/cursor -o $(DIST)/cursor.zip
	$(BIN) publish examples/hello --to oci:$(DIST)

test:
	go test $(TESTFLAGS) ./...

bench:
	go test -p 1 -timeout 0 -run '^$$' -bench . -benchmem ./...

# docs/rules.md comes from the rules; a test fails when it is stale.
docs:
	go test -count=1 ./internal/report -run TestRulesPageIsCurrent -write-docs

lint:
	go build ./...
	go vet ./...
	golangci-lint run ./...
	actionlint
	shellcheck .ci/run .github/*.sh cmd/cursorkit/completion/cursorkit.bash
	go mod tidy -diff

cross:
	GOOS=darwin GOARCH=arm64 go build ./...
	GOOS=windows GOARCH=amd64 go build ./...

clean:
	rm -rf bin dist examples/hello/bin

SHELL := bash
export PATH := $(CURDIR)/.tools/bin:$(PATH)
# The compiler and the linter otherwise spend a third of their time collecting garbage.
export GOGC ?= 400
export GOMEMLIMIT ?= 3GiB

# Extra flags for `go test`, as in: make test TESTFLAGS='-run Pause -v'
TESTFLAGS ?=

# `make test` runs these again under the race detector: the packages that are about concurrency, and the API's tests of it.
# `make race` does so for every test, which takes twice as long.
RACY_PACKAGES := ./internal/server/infra/eventlog ./internal/server/infra/job ./internal/server/infra/worker ./internal/client ./internal/local/agent/command
RACY_TESTS := Rac|Socket|Subscription|Outage
GOTEST = ERRAND_TEST_BUILT=$(CURDIR)/.tools/test/errand ERRAND_TEST_REDIS_SERVER="$$(command -v redis-server)" GORACE=atexit_sleep_ms=0 go test -vet=off -parallel 4 -timeout 30m -tags interop $(TESTFLAGS)

# For the fault harness: the first seed, how many, the soak's length, and extra flags such as -parallel 4.
SEED ?= 1
SEEDS ?= 20
SOAK ?= 20m
CHAOSFLAGS ?=

# For the simulation, which also starts at SEED.
EXECUTIONS ?= 1000000

# How long each fuzz target runs.
FUZZTIME ?= 2m

# Extra flags for the benchmark, as in: make bench BENCHFLAGS='-only runs,step -runs 3'
BENCHFLAGS ?=

.DEFAULT_GOAL := build
.PHONY: demo build generate record release verify lint web tools programs test-program test race cross chaos chaos-breaks soak simulate simulate-breaks fuzz test-first-release servers forge bench bench-sandbox

# Without paths in what is compiled, checkouts share Go's cache. Optimising the generated server would take longer
# than all that it saves the tests.
generate record lint test race chaos chaos-breaks soak simulate simulate-breaks fuzz test-first-release: export GOFLAGS := $(shell go env GOFLAGS) -trimpath "-gcflags=github.com/errand/errand/graph/generated=-N -l"

# Run the demo. Without optimising, the first build is quicker.
demo:
	@go run -gcflags='all=-N -l' ./cmd/errand demo $(DEMOFLAGS)

# Build bin/errand.
build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/errand

# Write the generated code and the built pages, which are all committed.
generate: web
	go tool gqlgen generate
	go generate ./...
	cd bench && go generate ./...
	cd web/console && npm run build
	cd web/playground && npm run build

# Write down what has been added to the schema, the commands, the MCP tools and the database, which then stays for good.
record: tools test-program
	ERRAND_TEST_RECORD=1 $(GOTEST) -count=1 -run Released ./migrations ./internal/cli ./e2e/interop ./e2e/release

# Write the archives for all platforms to dist/.
release:
	@scripts/install-tools goreleaser
	goreleaser release --clean --parallelism 1 --skip=publish $(if $(shell git tag --points-at HEAD),,--snapshot)

# Fail if go.mod is untidy or generated files are stale.
verify:
	go mod tidy -diff
	cd bench && go mod tidy -diff
	scripts/changes-nothing $(MAKE) generate

lint: web
	@scripts/install-tools golangci-lint
	scripts/lint-go
	cd web/console && npm run lint
	cd web/playground && npm run lint

web: web/console/node_modules/.package-lock.json web/playground/node_modules/.package-lock.json

# Install what the tests need.
tools: web programs

programs: $(addsuffix /node_modules/.package-lock.json,e2e/openclaw e2e/agents e2e/acp e2e/interop e2e/forge)
	@scripts/install-tools cc postgres postgres14 pgbouncer redis-server weed gitea ntfy jq curl node node24 chromium bwrap systemd-analyze

# Link errand once, for all the packages whose tests run it.
test-program:
	go build -buildvcs=false -ldflags=-w -o .tools/test/errand ./cmd/errand

# Run every test against real servers. `make lint` does the vetting.
test: tools test-program
	$(GOTEST) ./...
	$(GOTEST) -race $(RACY_PACKAGES)
	$(GOTEST) -race -run '$(RACY_TESTS)' ./e2e

race: tools test-program
	$(GOTEST) -race ./...

# The fault harness; docs/faults.md says what each shows.
chaos: servers forge
	go run ./e2e/chaos/cmd/chaos $(CHAOSFLAGS) -seed $(SEED) -seeds $(SEEDS) seeds

chaos-breaks: servers forge
	go run ./e2e/chaos/cmd/chaos $(CHAOSFLAGS) -seed $(SEED) breaks

soak: servers
	go run ./e2e/chaos/cmd/chaos -seed $(SEED) -duration $(SOAK) soak

# Drive the engine alone with random people, bots and timers; docs/faults.md says what is checked.
simulate:
	GOGC=2000 go test -vet=off -count=1 -timeout 0 -v -run '^TestSimulation$$' ./internal/server/engine -seed $(SEED) -executions $(EXECUTIONS)

simulate-breaks:
	go test -vet=off -count=1 -v -run '^TestBreaks$$' ./internal/server/engine/enginetest/simulation -simulate

fuzz:
	scripts/fuzz $(FUZZTIME)

# Build the first release from the git history, and run its command line and runner against this server.
test-first-release: servers test-program
	ERRAND_TEST_BUILT=$(CURDIR)/.tools/test/errand go test -vet=off -tags firstrelease -count=1 -timeout 30m -run FirstRelease ./cmd/errand

# Measure Errand beside its peers, and print a table of the ratios. It needs Linux and a quiet machine.
bench: servers e2e/agents/node_modules/.package-lock.json
	@scripts/install-tools temporal bwrap
	@cd bench && go run -trimpath . $(BENCHFLAGS)

# Measure what each sandbox level adds to a prompt and to a build. It needs Linux and a quiet machine.
bench-sandbox: programs
	go test -tags interop -run '^$$' -bench Sandbox -benchtime 1x -timeout 30m ./e2e/sandbox

servers:
	@scripts/install-tools postgres redis-server

forge:
	@scripts/install-tools gitea

# Check that everything compiles for macOS and Windows; optimising would only take longer.
cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l' ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l' ./...

%/node_modules/.package-lock.json: %/package.json %/package-lock.json
	@scripts/install-tools node
	cd $* && npm ci --no-audit --no-fund

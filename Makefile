TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kiln-ci
PYTHON ?= $(or $(wildcard $(TOOLS)/python/bin/python),python3)
GOLANGCI_LINT ?= $(or $(wildcard $(TOOLS)/lint/bin/golangci-lint),golangci-lint)

.PHONY: kiln compiler driver demo test lint bench dist clean

kiln: compiler
	CGO_ENABLED=1 go build -o kiln .

compiler:
	@command -v "$$(go env CC)" >/dev/null || .ci/apt-install gcc libc6-dev

# Kiln exits with 3 when it finds no device.
driver: kiln
	@./kiln devices >/dev/null 2>&1; [ $$? -ne 3 ] || .ci/apt-install pocl-opencl-icd

demo: driver
	./kiln run scripts/heat.js

# With ALL=1, the tests in tests/ repeat the others on each further driver and under the race detector.
test: export KILN := $(CURDIR)/kiln
test: export RAPID_SEED ?= 1
test: driver
	go test -count=1 -timeout 20m $$(go list ./... | grep -v -e '^kiln/tests$$' -e /node_modules/)
	go test -count=1 -timeout 70m -v $(if $(ALL),,-short) ./tests

lint: node_modules
	"$(GOLANGCI_LINT)" run ./...
	npm run lint
	npm run types

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

# make bench TOPICS="launch startup" runs only those. The Python needs PyOpenCL.
bench: driver
	"$(PYTHON)" scripts/peers/run.py $(TOPICS)

DIST ?= dist
dist: NAME := kiln-$(shell go env GOOS)-$(shell go env GOARCH)
dist: compiler
	rm -rf "$(DIST)/$(NAME)"
	mkdir -p "$(DIST)/$(NAME)"
	CGO_ENABLED=1 go build -ldflags='-s -w' -o "$(DIST)/$(NAME)/kiln" .
	tar -c --exclude='*.go' --exclude=tsconfig.json --exclude=__pycache__ \
		$(wildcard *.md LICENSE* docs) scripts | tar -x -C "$(DIST)/$(NAME)"
	tar -czf "$(DIST)/$(NAME).tar.gz" -C "$(DIST)" "$(NAME)"
	rm -rf "$(DIST)/$(NAME)"

clean:
	rm -rf kiln dist node_modules

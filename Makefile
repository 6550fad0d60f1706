export CGO_ENABLED = 0

.PHONY: build test lint docs

build:
	go build -o bin/ ./cmd/kubeheft

# Needs only Go.
test:
	go test ./...

lint:
	.ci/install lint
	go vet -tags conformance ./...
	.tools/lint/bin/golangci-lint run ./...

# Rewrites docs/rules.md from the rules' own text.
docs:
	go test ./lint -run TestManualIsCurrent -update

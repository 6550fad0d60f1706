export CGO_ENABLED = 0

.PHONY: build test conformance accuracy lint docs

build:
	go build -o bin/ ./cmd/kubeheft

# Needs only Go.
test:
	go test ./...

# Holds the figures against the real programs. ARGS takes the flags in docs/accuracy.md.
conformance:
	go test -tags conformance -count=1 -timeout=0 ./conformance $(ARGS)

# Rewrites the table in docs/accuracy.md.
accuracy:
	$(MAKE) conformance ARGS=-update

lint:
	.ci/install lint
	go vet -tags conformance ./...
	.tools/lint/bin/golangci-lint run ./...

# Rewrites docs/rules.md from the rules' own text.
docs:
	go test ./lint -run TestManualIsCurrent -update

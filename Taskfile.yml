# Run these with Task (https://taskfile.dev), or with nothing installed but Go:
#   go tool -modfile=deploy/tools/go.mod task NAME
version: "3"

vars:
  TOOL: go tool -modfile=deploy/tools/go.mod
  TAGS: root,toolchains

tasks:
  default:
    cmd: "{{.TOOL}} task --list"
    silent: true

  build:
    desc: Build ax and axcrew into bin/
    env: {CGO_ENABLED: "0"}
    cmd: go build -trimpath -o bin/ ./crewd/cmd/axcrew ./agentd/cmd/ax

  test:
    desc: Run the tests that need only Go and git
    cmd: go test ./... {{.CLI_ARGS}}

  test:race:
    desc: Run them under the race detector, which needs a C compiler
    cmd: go test -race ./...

  test:tagged:
    desc: Run the packages that have tests for root and for other toolchains
    deps: [install]
    vars:
      PACKAGES:
        sh: git grep -lE '^//go:build.*({{.TAGS | replace "," "|"}})' -- '*_test.go' | sed 's|^|./|; s|/[^/]*$||' | sort -u
    cmd: go test -tags {{.TAGS}} {{.PACKAGES | splitLines | join " "}}

  install:
    desc: Install what the race and tagged tests need, on Debian or Ubuntu
    cmd: |
      missing=
      for need in gcc:gcc ip:iproute2 npm:npm python3:python3 cargo:cargo; do
        command -v "${need%:*}" >/dev/null || missing="$missing ${need#*:}"
      done
      if [ -n "$missing" ]; then
        apt-get update -q
        DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing
      fi
    silent: true

  lint:
    desc: Run the linters and check formatting
    cmd: "{{.TOOL}} golangci-lint run ./..."

  tidy:
    desc: Check that go.mod and go.sum are tidy
    cmds:
      - go mod tidy -diff
      - go -C deploy/tools mod tidy -diff

  cross:
    desc: Check that everything builds without cgo, for Linux, macOS and Windows
    env: {CGO_ENABLED: "0"}
    cmds:
      - GOOS=linux go build ./...
      - GOOS=darwin GOARCH=arm64 go build ./...
      - GOOS=windows GOARCH=amd64 go build ./...

  check:
    desc: Run all that CI does, as root
    cmds:
      - task: install
      - task: test
      - task: tidy
      - task: lint
      - task: test:tagged
      - task: test:race
      - task: cross

  generate:
    desc: Rewrite the files that are generated from Go types
    cmd: go test ./crewd/internal/manifest -update

  bench:
    desc: Time the real programs
    cmd: go test -run '^$' -bench . ./e2e/... {{.CLI_ARGS}}

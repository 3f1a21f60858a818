name: CI
on:
  push: {branches: [main]}
  pull_request:
permissions: {contents: read}
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # The checks want Debian's packages, and root with its own namespaces.
    container: {image: "golang:1.26-bookworm", options: --privileged --init}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-node@v4
        with: {node-version: 22}
      - uses: mamba-org/setup-micromamba@v2
        with: {micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none}
      # Overlays, which the tests mount, cannot keep their files on the container's own overlay.
      - run: mount -t tmpfs -o exec tmpfs /tmp && git config --global --add safe.directory "$PWD"
      - run: .ci/run

  # Tests that need Linux, or a Unix shell, say so in their build constraints.
  laptops:
    strategy:
      fail-fast: false
      matrix: {system: [macos-15, windows-2025]}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults: {run: {shell: bash}}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version: "1.26", check-latest: true}
      - run: go run ./agentd/cmd/ax doctor --report
      - run: go test ./...

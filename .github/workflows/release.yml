# A tag such as v1.2.3 makes a draft release, which a maintainer then publishes.
name: Release
on:
  push: {tags: ["v*"]}
permissions: {contents: read}

jobs:
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version: "1.26", check-latest: true, cache: false}
      - run: deploy/desktop/macos.sh "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with: {name: macos, path: bin/release/extra, if-no-files-found: error}

  release:
    needs: macos
    # The desktop app runs where the C library is no older than here.
    runs-on: ubuntu-22.04
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version: "1.26", check-latest: true, cache: false}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - uses: actions/download-artifact@v4
        with: {name: macos, path: bin/release/extra}
      - run: sudo apt-get update -q && sudo apt-get install -qy --no-install-recommends libgtk-3-dev libwebkit2gtk-4.1-dev
      - name: Build the release, and draft it
        run: go tool -modfile=deploy/tools/go.mod task release PUBLISH=1
        env:
          GITHUB_TOKEN: ${{ github.token }}
          AX_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases
          AX_MAINTAINER: ${{ vars.AX_MAINTAINER }}
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: |
            dist/axcrew_*_linux_amd64.*
            dist/SHA256SUMS
            dist/metadata.json

  use:
    needs: release
    runs-on: ubuntu-24.04
    container: {image: "golang:1.26-bookworm", options: --privileged --init}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
        with: {micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none}
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - run: apt-get update -q && apt-get install -qy --no-install-recommends iproute2 systemd
      - run: mount -t tmpfs -o exec tmpfs /tmp && git config --global --add safe.directory "$PWD"
      - run: go tool -modfile=deploy/tools/go.mod task release:test -- -dist ../../dist

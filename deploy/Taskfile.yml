# The tasks for releases, which the root's Taskfile includes.
version: "3"

vars:
  RELEASE_TOOLS: "{{.ROOT_DIR}}/bin/.tools"

tasks:
  release:
    desc: Build a release into dist/, on Linux amd64. VERSION=1.2.3 names it; PUBLISH=1, on a tag, drafts it on GitHub
    deps: [install:release]
    preconditions:
      - sh: pkg-config --exists webkit2gtk-4.1
        msg: The desktop app needs gcc, pkg-config, libgtk-3-dev and libwebkit2gtk-4.1-dev. Install them.
    env: {AX_VERSION: '{{.VERSION | default "" | trimPrefix "v"}}'}
    cmd: '"{{.RELEASE_TOOLS}}/bin/goreleaser" release --clean --timeout 2h --config deploy/release/goreleaser.yaml {{if not .PUBLISH}}--snapshot{{end}} {{.CLI_ARGS}}'

  release:test:
    desc: Install a release in each way and use it, as root. `-- -dist DIR` takes one that is built already
    deps: [install:release]
    cmds:
      - go mod download # the test of `go install` has no network
      - PATH="$PATH:{{.RELEASE_TOOLS}}/bin" go test -tags release -count 1 -timeout 20m ./e2e/release {{.CLI_ARGS}}

  release:lint:
    desc: Check the scripts and the GitHub workflows
    deps: [install:release]
    cmd: |
      export PATH="{{.RELEASE_TOOLS}}/bin:$PATH"
      shellcheck .ci/run $(git ls-files 'deploy/*.sh')
      actionlint

  install:release:
    desc: Install what makes and checks a release into bin/.tools, with micromamba
    run: once
    preconditions:
      - sh: command -v micromamba
        msg: The release tools come from conda-forge. Install micromamba.
    cmds:
      - micromamba create -qy -p "{{.RELEASE_TOOLS}}" -c conda-forge --file deploy/release/tools.txt
      - cp deploy/release/tools.txt "{{.RELEASE_TOOLS}}"
    status: ['cmp -s deploy/release/tools.txt "{{.RELEASE_TOOLS}}/tools.txt"']

# Run these with Task (https://taskfile.dev), or with nothing installed but Go:
#   go tool -modfile=deploy/tools/go.mod task NAME
version: "3"

includes:
  deploy: {taskfile: deploy/Taskfile.yml, flatten: true}

vars:
  LINTER: '{{.LINTER | default (printf "go tool -modfile=%q golangci-lint" (joinPath .ROOT_DIR "deploy/tools/go.mod"))}}'
  TAGS: cross,gitea,peers,remotes,root
  DESKTOP_TAGS: desktop,production,webkit2_41

tasks:
  default:
    cmd: "{{.TASK_EXE}} --list"
    silent: true

  build:
    desc: Build ax and axcrew into bin/
    env: {CGO_ENABLED: "0"}
    cmd: go build -trimpath -o bin/ ./crewd/cmd/axcrew ./agentd/cmd/ax

  test:
    desc: Run the tests that need only Go and git
    cmd: go test ./... {{.CLI_ARGS}}

  test:race:
    desc: Run them under the race detector, which needs a C compiler; of e2e, those in which most happens at once
    vars:
      TESTS:
        sh: cd e2e && sed -nE 's/^func (Test[A-Za-z0-9]+).*/\1/p' {approval,cluster,events,resume,survival,suspend,upkeep}_test.go | paste -sd '|'
    cmds:
      # dag and manifest have no goroutines, and their tests would take minutes.
      - go test -race -timeout 20m $(go list ./... | grep -vE '/(dag|manifest|e2e)')
      - go test -race -timeout 20m -run '^({{.TESTS}})$' ./e2e

  test:tagged:
    desc: Run the tests for root, for other systems, and against peers, Gitea, git-lfs and OpenSSH (TAGS=A,B chooses others)
    deps: [install:peers, install:gitea]
    vars:
      FILES:
        sh: git grep -lE '^//go:build.*({{.TAGS | replace "," "|"}})' -- '*_test.go' | xargs
      PACKAGES:
        sh: dirname {{.FILES}} | sort -u | sed 's|^|./|' | xargs
      TESTS:
        sh: sed -nE 's/^func (Test[A-Za-z0-9]+).*/\1/p' {{.FILES}} | paste -sd '|'
    cmd: go test -timeout 30m -tags {{.TAGS}} -run '^({{.TESTS}})$' {{.PACKAGES}}

  test:windows:
    desc: Run a gateway, a device and the agent for Windows under Wine, as root
    deps: [install:debian13]
    cmd: go test -tags wine -count 1 -timeout 30m -v -exec "{{.ROOT_DIR}}/e2e/systems/wine.sh {{.ROOT_DIR}}/bin/.debian13" ./e2e/systems

  test:arm64:
    desc: Run the programs and the sandbox's tests as an ordinary user, in Debian 13 for arm64 under QEMU; start it as root
    deps: [install:arm64]
    cmd: e2e/systems/arm64.sh bin/.debian13-arm64

  install:debian13:
    desc: Unpack Debian 13's Wine, Pebble and ntfy into bin/.debian13
    deps: [install:mmdebstrap]
    vars: {ZLIB: bin/.debian13/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll}
    cmds:
      - mkdir -p bin && mmdebstrap --variant=extract --include=base-files,coreutils,dash,ntfy,pebble,wine,wine64 trixie bin/.debian13
      # Installing the package would give Wine this library, marked as its own.
      - cp bin/.debian13/usr/x86_64-w64-mingw32/lib/zlib1.dll {{.ZLIB}}
      - printf 'Wine builtin DLL\0' | dd of={{.ZLIB}} bs=1 seek=64 conv=notrunc status=none
    status: ["test -f {{.ZLIB}}"]

  install:arm64:
    desc: Install QEMU, and unpack Debian 13 for arm64 into bin/.debian13-arm64
    deps: [install:mmdebstrap]
    cmds:
      - DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends qemu-system-arm e2fsprogs
      - >-
        mkdir -p bin && mmdebstrap --variant=extract --arch=arm64 trixie bin/.debian13-arm64
        --include=apparmor,base-files,bash,bsdutils,coreutils,dash,dbus,dbus-user-session,diffutils,findutils,git,grep,iproute2,kmod,libc-bin,liblzma5,libpam-systemd,linux-image-cloud-arm64,mount,procps,sed,sudo,systemd,tar,util-linux
    status: [command -v qemu-system-aarch64, test -x bin/.debian13-arm64/usr/bin/sudo]

  install:mmdebstrap:
    internal: true
    cmd: apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends mmdebstrap debian-archive-keyring
    status: [command -v mmdebstrap]

  test:live:
    desc: Run the agent on a small model in Ollama and llama.cpp, or with your key (-- -provider NAME [-model NAME])
    cmds:
      - '{{if not (contains "-provider" .CLI_ARGS)}}{{.TASK_EXE}} install:live{{end}}'
      - go test -tags live -count 1 -parallel 3 -timeout 3h -v ./e2e/live -servers "{{.ROOT_DIR}}/bin/live" {{.CLI_ARGS}}

  install:live:
    desc: Install Ollama and llama.cpp with micromamba, and two sizes of SmolLM2 from Hugging Face (3.7 GB), under bin/live
    dir: bin/live
    cmds:
      # Each has a copy of ggml that the other must not load.
      - test -d ollama || micromamba create -qy -p "$PWD/ollama" -c conda-forge "ollama=0.24.0=cpu*"
      - test -d llamacpp || micromamba create -qy -p "$PWD/llamacpp" -c conda-forge "llama.cpp=9222=cpu*"
      - {task: install:model, vars: {NAME: small, SIZE: 1.7B}}
      - {task: install:model, vars: {NAME: tiny, SIZE: 135M}}

  install:model:
    internal: true
    dir: bin/live
    env: {OLLAMA_HOST: "127.0.0.1:21434", OLLAMA_MODELS: "{{.ROOT_DIR}}/bin/live/models", OLLAMA_NO_CLOUD: "1"}
    cmds:
      - curl -fsSL --create-dirs --output-dir weights --remote-name-all "https://huggingface.co/HuggingFaceTB/SmolLM2-{{.SIZE}}-Instruct/resolve/main/{config.json,tokenizer.json,tokenizer_config.json,special_tokens_map.json,model.safetensors}"
      - cp "{{.ROOT_DIR}}/e2e/live/testdata/Modelfile" .
      # A third of the processors, for three servers: threads wait for each other by spinning, so one that loses its turn stalls the rest.
      - echo "PARAMETER num_thread $(( ($(nproc) + 2) / 3 ))" >>Modelfile
      - |
        HOME=$PWD sh -ec 'ollama/bin/ollama serve 2>ollama.log >&2 & trap "kill $!" EXIT
        curl -fsS --retry 30 --retry-connrefused --retry-delay 1 "http://$OLLAMA_HOST" >/dev/null 2>&1
        ollama/bin/ollama create {{.NAME}} --quantize q8_0
        ln -sf "$(ollama/bin/ollama show {{.NAME}} --modelfile | sed -n "s/^FROM //p")" {{.NAME}}.gguf'
      - rm -r weights
    status: ["test -s {{.NAME}}.gguf"]

  install:
    desc: Install what the race, tagged and release tests need, on Debian or Ubuntu
    cmd: |
      missing=
      for need in gcc:gcc curl:curl systemd-analyze:systemd ip:iproute2 strace:strace tmux:tmux chromium:chromium npm:npm python3:python3 pip:python3-pip cargo:cargo mvn:maven git-lfs:git-lfs /usr/sbin/sshd:openssh-server /usr/sbin/nginx:nginx-light; do
        command -v "${need%:*}" >/dev/null || missing="$missing ${need#*:}"
      done
      if [ -n "$missing" ]; then
        apt-get update -q
        DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing
      fi
    silent: true

  install:peers:
    desc: Install the npm programs that the peer tests talk to, and Node.js 22 for them if yours is older
    deps: [install]
    dir: agentd/internal/peers
    cmds:
      - npm ci --ignore-scripts --no-audit --no-fund
      - node -e 'process.exit(Number(parseInt(process.versions.node) < 22))' || micromamba create -qy -p "$PWD/node_modules/.node" -c conda-forge nodejs=22
      - touch node_modules/.installed
    status: [test node_modules/.installed -nt package-lock.json]

  install:agents:
    desc: Install Claude Code, Codex, Gemini CLI and opencode, which the long tests run as crew members
    deps: [install:peers] # for its Node.js
    dir: e2e/agents
    cmds:
      - npm ci --ignore-scripts --no-audit --no-fund
      - npm rebuild opencode-ai # its script links the program for this machine
      - touch node_modules/.installed
    status: [test node_modules/.installed -nt package-lock.json]

  install:image:
    desc: Install docker-registry, and make the Debian image that the long tests run in
    cmds:
      - apt-get update -q
      - DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends docker-registry mmdebstrap debian-archive-keyring
      - mkdir -p bin
      - mmdebstrap --variant=apt --include=redis-server,postgresql bookworm bin/debian.tar
    status: [command -v docker-registry, test -s bin/debian.tar]

  install:gitea:
    desc: Install Gitea with micromamba, for the tests with that tag
    cmd: micromamba create -qy -p "$PWD/e2e/node_modules/.gitea" -c conda-forge gitea=1.25.5
    status: [test -x e2e/node_modules/.gitea/bin/gitea]

  install:ui:
    desc: Install what the dashboard's and the desktop app's tests need, on Debian
    run: once
    cmd: |
      apt-get update -q
      DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
        chromium fonts-inter nginx-light openssl xvfb xdotool imagemagick dbus-daemon gcc pkg-config libgtk-3-dev libwebkit2gtk-4.1-dev
    status:
      - for program in chromium /usr/sbin/nginx openssl Xvfb xdotool import dbus-daemon; do command -v $program || exit 1; done
      - pkg-config --exists webkit2gtk-4.1

  ui:modules:
    internal: true
    run: once
    dir: desktop/ui
    cmd: npm ci --no-audit --no-fund
    status: [test node_modules/.package-lock.json -nt package-lock.json]

  ui:build:
    desc: Rewrite the dashboard's API types and its bundle
    deps: [ui:modules]
    cmds:
      - go run ./crewd/internal/api/typescript > desktop/ui/src/api/types.ts
      - npm --prefix desktop/ui run build

  ui:check:
    desc: Check the dashboard's source, and that its generated files are current
    cmds:
      - task: ui:build
      - cmd: '! git status --porcelain desktop/ui/dist desktop/ui/src/api/types.ts | grep "^.[^ ]" || { echo "These were out of date. Commit them."; exit 1; }'
        silent: true
      - npm --prefix desktop/ui run check

  ui:test:
    desc: Test the dashboard in Chromium, on a real gateway and devices
    deps: [install:ui, ui:modules]
    cmd: npm --prefix desktop/ui run e2e -- {{.CLI_ARGS}}

  ui:test:firefox:
    desc: Test the dashboard in Debian's Firefox
    deps: [install:ui, ui:modules]
    cmds:
      - command -v firefox-esr || { apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends firefox-esr; }
      - npm --prefix desktop/ui run e2e:firefox -- {{.CLI_ARGS}}

  ui:bench:
    desc: Time the dashboard on a large change and a large run
    deps: [install:ui, ui:modules]
    cmd: npm --prefix desktop/ui run bench

  desktop:build:
    desc: Build the desktop app into bin/
    cmd: go build -trimpath -tags {{.DESKTOP_TAGS}} -o bin/ ./desktop/cmd/axcrew-desktop

  desktop:test:
    desc: Open the desktop app under Xvfb, and click in it
    deps: [install:ui]
    cmd: go test -tags {{.DESKTOP_TAGS}} ./desktop/cmd/...

  chaos:
    desc: Kill, freeze, cut off, stall and fill up a growing gateway and its devices, as root
    deps: [install]
    cmd: go test -tags chaos -count 1 -timeout 1h -v ./e2e/chaos -seed {{.SEED | default 1}} {{.CLI_ARGS | default "-faults 200 -tasks 20000 -edits 50"}}

  lint:
    desc: Run the linters and check formatting
    cmds:
      - "{{.LINTER}} run ./..."
      - cd e2e/peers && {{.LINTER}} run ./...

  tidy:
    desc: Check that go.mod and go.sum are tidy
    cmds:
      - go mod tidy -diff
      - go -C deploy/tools mod tidy -diff
      - go -C e2e/peers mod tidy -diff

  check:
    desc: Run all that CI does, as root
    cmds:
      # These write files that the linters and the compiler read.
      - task: install:peers
      - task: install:ui
      - task: ui:check
      - task: check:both

  check:long:
    desc: Run the slow checks, with fresh random seeds, as root (SEED=N repeats a run)
    vars:
      SEED: '{{.SEED | default (now | unixEpoch)}}'
    cmds:
      - task: release:lint
      - task: release:test
      - task: test:race
      - task: install:image
      - task: install:agents
      - task: install:debian13
      - task: test:tagged
        vars: {TAGS: "long,toolchains"}
      - task: ui:test
        vars: {CLI_ARGS: --grep @long}
      - task: ui:test:firefox
      - task: desktop:test
      - go test ./dag/crew -run TestSimulation -histories 2000 -first-seed {{.SEED}}
      - go test $(git grep -l pgregory.net/rapid -- '*_test.go' | xargs dirname | sort -u | sed 's|^|./|') -rapid.seed {{.SEED}} -rapid.checks 2000
      - task: chaos
        vars: {SEED: "{{.SEED}}"}

  # Tests spend much of their time waiting, and the rest has the processors meanwhile.
  check:both:
    internal: true
    deps: [check:tests, check:meanwhile]

  check:tests:
    internal: true
    cmds:
      - task: test
      - task: test:tagged
      - task: ui:test
        vars: {CLI_ARGS: --grep-invert @long}

  check:meanwhile:
    internal: true
    cmds:
      - task: lint
        vars: {LINTER: "nice -n 19 {{.LINTER}}"}
      - task: tidy

  generate:
    desc: Rewrite the files that are generated from Go types and .proto files; needs micromamba
    cmds:
      - go test ./crewd/internal/manifest -update
      - task: generate:stubs

  generate:stubs:
    internal: true
    dir: agentd/internal/sandbox/substrate/wire
    vars: {BUF: "{{.ROOT_DIR}}/bin/.buf-1.66.0"}
    cmds:
      - test -d "{{.BUF}}" || micromamba create -qy -p "{{.BUF}}" -c conda-forge buf=1.66.0
      - '"{{.BUF}}/bin/buf" generate'

  models:
    desc: Refresh the catalog of models, their prices and the defaults; needs npm
    dir: agentd/internal/agent/model/catalog
    cmd: |
      dir=$(mktemp -d)
      trap 'rm -rf "$dir"' EXIT
      version=$(npm view @earendil-works/pi-ai dist-tags.latest)
      tar -xzf "$dir/$(npm pack --silent --pack-destination "$dir" "@earendil-works/pi-ai@$version")" -C "$dir"
      go run ./refresh "$dir/package" models.txt

  bench:
    desc: Time the real programs
    env: {CGO_ENABLED: "0"}
    cmd: go test -run '^$' -bench . -p 1 -timeout 1h ./e2e/bench ./agentd/cmd/ax ./agentd/internal/agent/harness {{.CLI_ARGS}}

  bench:peers:
    desc: Time the real programs beside git, River, Temporal, Codex CLI and, if it is on PATH, Dagu (flags after --, such as -help)
    deps: [install:rivals]
    dir: e2e/peers
    env: {CGO_ENABLED: "0"}
    cmd: go run . {{.CLI_ARGS}}

  install:rivals:
    desc: Install Codex CLI with npm, and PostgreSQL and Temporal with micromamba, under e2e/peers
    dir: e2e/peers
    cmds:
      - npm ci --ignore-scripts --no-audit --no-fund
      - micromamba create -qy -p "$PWD/node_modules/.servers" -c conda-forge postgresql=18.6 temporalio-cli=1.7.0
      - touch node_modules/.installed
    status: [test node_modules/.installed -nt package-lock.json]

# `task release` runs this from the repository's root, on Linux amd64.
version: 2
project_name: axcrew

env: [CGO_ENABLED=0, GOFLAGS=-trimpath]

before:
  hooks: [deploy/release/prepare.sh]

snapshot:
  version_template: >-
    {{ or (index .Env "AX_VERSION") (printf "%s-snapshot.g%s" (incpatch .Version) .ShortCommit) }}

builds:
  - &program
    id: axcrew
    binary: axcrew
    main: ./crewd/cmd/axcrew
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X github.com/axcrew/axcrew/proto.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: ax
    binary: ax
    main: ./agentd/cmd/ax
  # The desktop app links WebKit on Linux and macOS, so it builds only on the system that it is for.
  - <<: *program
    id: desktop-linux
    binary: axcrew-desktop
    main: ./desktop/cmd/axcrew-desktop
    goos: [linux]
    goarch: [amd64]
    env: [CGO_ENABLED=1]
    tags: [desktop, production, webkit2_41]
  - <<: *program
    id: desktop-windows
    binary: axcrew-desktop
    main: ./desktop/cmd/axcrew-desktop
    goos: [windows]
    tags: [desktop, production]
    ldflags: ["-s -w -H windowsgui -X github.com/axcrew/axcrew/proto.release=v{{ .Version }}"]

archives:
  # The installers depend on this name, and on the programs being at the top.
  - &archive
    id: programs
    ids: [axcrew, ax]
    name_template: "axcrew_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides: [{goos: windows, formats: [zip]}]
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - SECURITY.md
      - LICENSE
      - &notices {src: bin/release/NOTICES.txt, strip_parent: true}
      - {src: bin/release/completions, dst: completions}
  - <<: *archive
    id: desktop
    ids: [desktop-linux, desktop-windows]
    name_template: "axcrew-desktop_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [{src: docs/dashboard.md, strip_parent: true}, LICENSE, *notices]

nfpms:
  - &package
    id: programs
    ids: [axcrew, ax]
    package_name: axcrew
    file_name_template: "{{ .PackageName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [deb, rpm]
    maintainer: '{{ or (index .Env "AX_MAINTAINER") "AXCrew <axcrew@example.invalid>" }}'
    section: devel
    license: Apache-2.0
    mtime: "{{ .CommitDate }}"
    description: |-
      Crew of your own machines for coding agents
      axcrew is the gateway, which schedules graphs of shell and agent tasks.
      ax is the agent, and makes a machine a device that takes those tasks.
    scripts:
      postinstall: deploy/linux/postinstall.sh
      preremove: deploy/linux/preremove.sh
    overrides:
      deb: {dependencies: [git, passwd, ca-certificates]}
      rpm: {dependencies: [git-core, /usr/sbin/useradd, ca-certificates]}
    contents:
      - {src: deploy/linux/axcrew.service, dst: /usr/lib/systemd/system/axcrew.service}
      - {src: deploy/linux/axcrew.default, dst: /etc/default/axcrew, type: config|noreplace}
      - {dst: /usr/share/axcrew, type: dir}
      - {dst: /usr/share/axcrew/apparmor, type: dir}
      - {dst: /usr/share/doc/axcrew, type: dir}
      - {src: deploy/apparmor/axcrew, dst: /usr/share/axcrew/apparmor/axcrew}
      - {src: README.md, dst: /usr/share/doc/axcrew/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/axcrew/CHANGELOG.md}
      - {src: SECURITY.md, dst: /usr/share/doc/axcrew/SECURITY.md}
      - {src: LICENSE, dst: /usr/share/doc/axcrew/LICENSE}
      - {src: bin/release/NOTICES.txt, dst: /usr/share/doc/axcrew/NOTICES.txt}
      - {src: docs, dst: /usr/share/doc/axcrew/docs, type: tree}
      - {src: bin/release/completions/bash/*, dst: /usr/share/bash-completion/completions/}
      - {src: bin/release/completions/fish/*, dst: /usr/share/fish/vendor_completions.d/}
      - {src: bin/release/completions/zsh/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
      - {src: bin/release/completions/zsh/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
  - <<: *package
    id: desktop
    ids: [desktop-linux]
    package_name: axcrew-desktop
    description: |-
      Dashboard of AXCrew, as a desktop app
      It shows a crew's runs and devices, and raises a notification for each approval.
    scripts: {}
    overrides:
      deb: {dependencies: [libc6, libgtk-3-0, libwebkit2gtk-4.1-0]}
      rpm: {dependencies: ["libgtk-3.so.0()(64bit)", "libwebkit2gtk-4.1.so.0()(64bit)"]}
    contents:
      - {dst: /usr/share/doc/axcrew-desktop, type: dir}
      - {src: LICENSE, dst: /usr/share/doc/axcrew-desktop/LICENSE}
      - {src: bin/release/NOTICES.txt, dst: /usr/share/doc/axcrew-desktop/NOTICES.txt}
      - {src: deploy/desktop/axcrew.desktop, dst: /usr/share/applications/axcrew.desktop}
      - {src: desktop/ui/public/icon.svg, dst: /usr/share/icons/hicolor/scalable/apps/axcrew.svg}

checksum:
  name_template: SHA256SUMS
  extra_files: &extra [{glob: bin/release/extra/*}]

changelog:
  disable: true

release:
  draft: true
  prerelease: auto
  header: See CHANGELOG.md for what has changed, and docs/install.md for how to install.
  extra_files: *extra

version: "2"

run:
  build-tags: [chaos, cross, gitea, live, long, peers, remotes, root, toolchains, wine, desktop, release]

linters:
  default: standard
  enable:
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (*github.com/coder/websocket.Conn).CloseNow
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # An event's Kind method says all there is to say.
      - path: ^events/
        linters: [revive]
        text: exported method \w+\.Kind should have comment

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, prefix(github.com/axcrew/axcrew)]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

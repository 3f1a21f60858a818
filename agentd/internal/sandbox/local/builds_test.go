//go:build toolchains && (linux || darwin)

package local

import (
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

// The Go project needs a module that can only come from the user's cache.
var projects = map[string]string{
	"go": `cp "$1/go.mod" "$1/go.sum" .
		echo 'package p; import ("testing"; "golang.org/x/sys/unix"); func TestPID(t *testing.T) { if unix.Getpid() < 1 { t.Fail() } }' >p_test.go
		go test . >&2`,
	"npm": `echo '{"scripts": {"test": "node test.js"}}' >package.json
		echo 'require("child_process").execSync("touch ran")' >test.js
		npm test >&2; test -f ran`,
	"python": `python3 -m venv --without-pip env; env/bin/python -c 'import ssl, sqlite3, tempfile; tempfile.TemporaryFile()'`,
	"cargo":  `cargo init --name hello --vcs none >&2; cargo build >&2; target/debug/hello >&2`,
}

func TestToolchainsBuildRealProjects(t *testing.T) {
	module, err := existing("../../../..")
	must(t, err)
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		for name, script := range projects {
			t.Run(name, func(t *testing.T) {
				box := sandboxtest.Open(t, open, sandbox.Spec{UserCaches: true, Mounts: []sandbox.Mount{{Source: module, Target: "/module"}}})
				if out, exit := box.Try(shell(script, box.Path("/module"))); exit.Code != 0 {
					t.Errorf("exited with %d:\n%s", exit.Code, out)
				}
			})
		}
	})
}

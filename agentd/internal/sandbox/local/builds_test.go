//go:build toolchains && linux

package local

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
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

// Each installs a program named hello, which the next command must find.
var installs = map[string]string{
	"npm": `echo '{"name": "hello", "version": "1.0.0", "bin": "hello.js"}' >package.json
		printf '#!/usr/bin/env node\nconsole.log("Hello, world!")' >hello.js
		npm install --global --offline`,
	"pip": `mkdir -p hello-1.data/scripts hello-1.dist-info
		printf '#!/bin/sh\necho Hello, world!' >hello-1.data/scripts/hello; chmod +x hello-1.data/scripts/hello
		printf 'Metadata-Version: 2.1\nName: hello\nVersion: 1\n' >hello-1.dist-info/METADATA
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >hello-1.dist-info/WHEEL; touch hello-1.dist-info/RECORD
		python3 -m zipfile -c hello-1-py3-none-any.whl hello-1.data hello-1.dist-info
		PIP_BREAK_SYSTEM_PACKAGES=1 pip install --user --no-index *.whl`,
	"cargo": `cargo init --name hello --vcs none; CARGO_HOME=$TMPDIR/cargo cargo install --offline --debug --path .`,
}

func TestToolchainsInstallProgramsInTheHome(t *testing.T) {
	b := needNamespaces(t, Options{})
	for name, script := range installs {
		t.Run(name, func(t *testing.T) {
			box := sandboxtest.Open(t, b.Open, sandbox.Spec{})
			if out, exit := box.Try(shell(script)); exit.Code != 0 {
				t.Errorf("exited with %d:\n%s", exit.Code, out)
			}
			box.Prints("Hello, world!", shell("hello"))
		})
	}
}

func TestToolchainMavenReadsItsHomeAndUsesTheProxy(t *testing.T) {
	const parent = "<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>"
	mirror := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"test/parent/1/parent-1.pom": {Data: []byte("<project><modelVersion>4.0.0</modelVersion>" + parent + "<packaging>pom</packaging></project>")},
	}))
	defer mirror.Close()
	host := strings.Replace(mirror.Listener.Addr().String(), "127.0.0.1", "mirror.test", 1)
	spec := reaching(t, host, host)
	spec.Egress.(*egress.Proxy).Resolve = func(context.Context, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	spec.Env, spec.HomeFiles = []string{"MAVEN_OPTS=-Xmx200m"}, map[string][]byte{
		".m2/settings.xml": []byte("<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>http://" + host + "</url></mirror></mirrors></settings>"),
	}
	pom := "<project><modelVersion>4.0.0</modelVersion><parent>" + parent + "</parent><artifactId>child</artifactId></project>"
	out, exit := sandboxtest.Open(t, needNamespaces(t, Options{}).Open, spec).Try(shell(`echo "$1" >pom.xml; mvn -B validate`, pom))
	if exit.Code != 0 {
		t.Errorf("exited with %d:\n%s", exit.Code, out)
	}
}

//go:build unix

package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// run returns a script's exit code and output. With onlySh, no other program is on its PATH.
func run(t *testing.T, script, shell string, onlySh bool) (int, string) {
	dir := t.TempDir()
	file := filepath.Join(dir, "script")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	argv := Command(script, shell, file)
	cmd := exec.Command(argv[0], argv[1:]...)
	if onlySh {
		if err := os.Symlink("/bin/sh", filepath.Join(dir, "sh")); err != nil {
			t.Fatal(err)
		}
		cmd.Env = []string{"PATH=" + dir}
	}
	out, _ := cmd.CombinedOutput()
	return cmd.ProcessState.ExitCode(), string(out)
}

func TestAFailureAnywhereFailsTheScript(t *testing.T) {
	for script, want := range map[string]int{
		"if [[ 3 -gt 0 ]]; then exit 3; fi":                      3,
		"#!/usr/bin/env bash\nif [[ 3 -gt 0 ]]; then exit 3; fi": 3,
		"false | cat":                          1,
		"#!/usr/bin/env bash\nfalse | cat":     1,
		"#!/bin/bash -\nexit 5":                5,
		"#!/bin/sh\nfalse\ntrue":               1,
		"#!/bin/sh\nset +e\nfalse\ntrue":       0,
		"#!/usr/bin/env awk -f\nBEGIN{exit 4}": 4,
	} {
		if got, out := run(t, script, "", false); got != want {
			t.Errorf("%q exited with %d, want %d: %s", script, got, want, out)
		}
	}
	if got, _ := run(t, "false | true", "sh", false); got != 0 {
		t.Errorf("with sh, a pipeline exited with %d", got)
	}
}

func TestWithoutBashOnlyAScriptThatNeedsItFails(t *testing.T) {
	if code, out := run(t, "echo plain", "", true); code != 0 || out != "plain\n" {
		t.Errorf("got %d and %q", code, out)
	}
	for _, script := range []string{"if [[ 1 ]]; then exit 1; fi", "a=(1 2)", "source ./x || true"} {
		if code, out := run(t, script, "", true); code != 127 || !strings.Contains(out, "needs bash") {
			t.Errorf("%q gave %d and %q", script, code, out)
		}
	}
	if code, _ := run(t, "false | true", "", true); code == 0 {
		t.Error("a pipeline that fails has passed")
	}
}

func TestRuns(t *testing.T) {
	for script, want := range map[string]string{
		"./test.sh --all": "test.sh",
		"sh -e test.sh && bash -eo pipefail 'ci/b c'":  "ci/b c,test.sh",
		"cd web && ./check":                            "check,web/check",
		"CI=1 python3 -u -W ignore t.py arg":           "t.py",
		"timeout 60s env A=b node t.js | tee log":      "t.js",
		`. ./env.sh; "$AX_WORKSPACE/run"`:              "/workspace/run,env.sh",
		"go test ./... && python -m ci.check tests":    "ci/check.py,ci/check/__main__.py",
		"bash -c ./a.sh x; sh < b.sh; ./c < input":     "a.sh,b.sh,c",
		`"$(git rev-parse --show-toplevel)/test.sh" y`: "test.sh",
	} {
		if got := strings.Join(Runs(script, "AX_WORKSPACE=/workspace"), ","); got != want {
			t.Errorf("%q runs %q, want %q", script, got, want)
		}
	}
}

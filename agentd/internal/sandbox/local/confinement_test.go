//go:build linux || darwin

package local

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

// withSelf shows the test program inside, so that it can play a role there.
func withSelf(t *testing.T, spec sandbox.Spec) sandbox.Spec {
	self, err := os.Executable()
	must(t, err)
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: self, Target: "/test"})
	return spec
}

func TestCommandsStayInTheirWorkspace(t *testing.T) {
	outside := tree(t, "private", "shown/file", "out/file")
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{Mounts: []sandbox.Mount{
			{Source: outside + "/shown", Target: "/run/shown"},
			{Source: outside + "/out", Target: "/run/out", Writable: true},
		}})
		box.Prints("shown/file", shell(`cat "$1"; echo >"$2"`, box.Path("/run/shown/file"), box.Path("/run/out/new")))
		must(t, os.Remove(outside+"/out/new"))
		box.Fails(`echo >"$1"`, box.Path("/run/shown/file"))
		box.Fails(`cat "$1"`, outside+"/private")
		box.Fails(`ln -s "$1" link; cat link`, outside+"/private")
		box.Fails(`ln "$1" hard`, box.Path("/run/shown/file"))
		box.Fails(`echo >"$1"`, outside+"/new")
		box.Fails(`test -w /usr/bin && test "$AX_WORKSPACE" = /workspace`)
	})
}

func TestSandboxesShareNothing(t *testing.T) {
	eachLevel(t, Options{Spares: 1}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		paths, _ := sandboxtest.Open(t, open, sandbox.Spec{}).Try(shell(`echo x >"$HOME/f"; echo x >"$TMPDIR/f"; echo "$HOME/f" "$TMPDIR/f"`))
		sandboxtest.Open(t, open, sandbox.Spec{}).Prints("", shell(`for f in $1; do cat $f 2>/dev/null || true; done`, paths))
	})
}

func TestHiddenFoldersNeverShow(t *testing.T) {
	home := tree(t, "bin/tool", "bin/state/key", "project/file", "project/state/key", "ax/key", "ax/work/file")
	t.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
	hide := []string{home + "/bin/state", home + "/project/state", home + "/project/later", home + "/ax"}
	eachLevel(t, Options{Hide: hide}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		for _, inPlace := range []bool{false, true} {
			box := sandboxtest.Open(t, open, sandbox.Spec{Workspace: home + "/project", InPlace: inPlace})
			box.Prints("project/filebin/tool", shell(`cat file "$1"`, home+"/bin/tool"))
			box.Fails("cat state/key")
			box.Fails(`cat "$1"`, home+"/bin/state/key")
			box.Fails("mv state moved")
			box.Fails("mkdir -p later; echo >later/token")
			must(t, os.Symlink("state", home+"/project/alias"))
			for _, name := range []string{"state/key", "alias/key"} {
				if _, err := box.Files().ReadFile(name); !errors.Is(err, fs.ErrPermission) {
					t.Errorf("reading %s gives %v", name, err)
				}
			}
			must(t, os.Remove(home+"/project/alias"))
			must(t, os.RemoveAll(home+"/project/state"))
			must(t, os.Rename(tree(t, "key"), home+"/project/state"))
			box.Fails("cat state/key")
			if entries, _ := box.Files().ReadDir("."); len(entries) != 1 {
				t.Errorf("the workspace lists %v", entries)
			}

			box = sandboxtest.Open(t, open, sandbox.Spec{Workspace: home + "/ax/work", InPlace: inPlace})
			box.Prints("ax/work/file", shell("cat file; echo >new"))
			box.Fails("cat ../key")
		}
	})
}

func TestTheHostIsOutOfReach(t *testing.T) {
	t.Setenv("DAEMON_SECRET", "hunter2")
	bystander := exec.CommandContext(t.Context(), "sleep", "300")
	must(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })
	pid := strconv.Itoa(bystander.Process.Pid)

	dir, err := os.MkdirTemp("", "ax") //nolint:usetesting // A socket's path must be short.
	must(t, err)
	defer os.RemoveAll(dir)
	targets := map[string]string{}
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(dir, "socket")} {
		l, err := net.Listen(network, address)
		must(t, err)
		defer l.Close()
		targets[network] = l.Addr().String()
	}

	eachLevel(t, Options{}, func(t *testing.T, level Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, withSelf(t, sandbox.Spec{}))
		for network, address := range targets {
			if dial := shell(`ROLE=dial "$@"`, box.Path("/test"), network, address); level == None {
				box.Prints("", dial)
			} else if out, exit := box.Try(dial); exit.Code != 1 {
				t.Errorf("dialling %s printed %q and exited with %d", address, out, exit.Code)
			}
		}
		box.Fails("env | grep hunter2")
		if level == None {
			box.Prints("", shell("kill -0 $1", pid))
			return
		}
		box.Fails("cat /proc/$1/environ", pid)
		box.Fails("kill -0 $1", pid)
	}, None)
}

//go:build root

package local

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/cgroup"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func TestRootGetsNamespaces(t *testing.T) {
	if b := newBackend(t, Options{}); os.Geteuid() != 0 || b.Level() != Namespaces {
		t.Fatalf("user %d has the level %s. %s", os.Geteuid(), b.Level(), b.Advice())
	}
}

func TestRootRunsEverythingAsAnOrdinaryUser(t *testing.T) {
	const nobody = 65534
	dir, err := os.MkdirTemp("", "ax") //nolint:usetesting // Another user must reach it.
	must(t, err)
	defer os.RemoveAll(dir)
	program, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	must(t, os.WriteFile(dir+"/tests", program, 0o755))
	must(t, os.Chown(dir, nobody, nobody))
	cmd := exec.CommandContext(t.Context(), dir+"/tests", "-test.v", "-test.skip=^Test(Root|Toolchain)", "-test.timeout=2m")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS: TestContract/namespaces") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestRootOnlyFilesAreUnreadable(t *testing.T) {
	secret := func(pattern string) string {
		file, err := os.CreateTemp("/etc", pattern)
		must(t, err)
		t.Cleanup(func() { must(t, os.Remove(file.Name())) })
		must(t, file.Close())
		return file.Name()
	}
	early := secret("ax-test")
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{})
		box.Prints("root", shell("head -c4 /etc/passwd; ls /etc >/dev/null"))
		box.Fails("cat $1", early)
		box.Fails("cat $1", secret("ax-later"))
	})
}

func TestRootLimits(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		limited := func(limits sandbox.Limits) *sandboxtest.Box {
			return sandboxtest.Open(t, open, sandbox.Spec{Limits: limits})
		}
		box := limited(sandbox.Limits{Memory: 32 << 20})
		if _, exit := box.Try(shell("exec dd if=/dev/zero of=/dev/null bs=200M count=1")); exit != (sandbox.Exit{Code: 137, OutOfMemory: true}) {
			t.Errorf("past the memory limit: %+v", exit)
		}
		if _, exit := box.Try(shell("dd if=/dev/zero of=/dev/null bs=4M count=1; kill -KILL $$")); exit != (sandbox.Exit{Code: 137}) {
			t.Errorf("within the memory limit: %+v", exit)
		}

		box = limited(sandbox.Limits{Processes: 4})
		if out, _ := box.Try(shell("for i in 1 2 3 4 5 6; do sleep 300 & echo $i; done 2>/dev/null")); out != "1\n2\n3" {
			t.Errorf("with four processes, a shell started %q", out)
		}

		// A busy loop gets 0.05 s in half a second, where it would get a large part of it.
		out, _ := limited(sandbox.Limits{CPU: 0.1}).Try(shell(`(while :; do :; done) & sleep 0.5; cut -d' ' -f14 /proc/$!/stat`))
		if ticks, err := strconv.Atoi(out); err != nil || ticks > 12 {
			t.Errorf("a tenth of a core ran for %q hundredths of a second", out)
		}
	}, None)
}

func TestRootLimitsLeaveNoCgroup(t *testing.T) {
	b := newBackend(t, Options{})
	if got := b.Limitable(); !slices.Equal(got, []sandbox.Resource{sandbox.CPU, sandbox.Memory, sandbox.Processes}) {
		t.Fatalf("can limit only %v", got)
	}
	box := sandboxtest.Open(t, b.Open, sandbox.Spec{Limits: sandbox.Limits{Processes: 9}})
	line, _ := box.Try(shell("sleep 300 & grep -E '^([0-9]+:pids|0:):.*/ax-' /proc/self/cgroup"))
	own := line[strings.LastIndex(line, ":")+1:]
	count := func() int {
		v1, _ := filepath.Glob("/sys/fs/cgroup/pids" + own)
		v2, _ := filepath.Glob("/sys/fs/cgroup" + own)
		return len(v1) + len(v2)
	}
	before := count()
	if must(t, box.Close()); before != 1 || count() != 0 {
		t.Errorf("there were %d cgroups %s, and %d are left", before, own, count())
	}
}

func TestRootWithoutIDMappedMountsFindsItsFilesAnywhere(t *testing.T) {
	// A ramfs cannot be ID-mapped, and neither can a folder that holds one.
	dir := tree(t, "a/b/c/d/e/key", "a/b/c/d/e/public", "ram/.keep")
	must(t, os.Chmod(dir, 0o755))
	must(t, os.Chmod(dir+"/a/b/c/d/e/key", 0o600))
	must(t, syscall.Mount("ramfs", dir+"/ram", "ramfs", 0, ""))
	t.Cleanup(func() { must(t, syscall.Unmount(dir+"/ram", syscall.MNT_DETACH)) })
	usual := systemFolders
	defer func() { systemFolders = usual }()
	systemFolders = append(slices.Clone(usual), dir)
	public := publicFolders
	defer func() { publicFolders = public }()
	publicFolders = usual // They take long to search.
	eachLevel(t, Options{SearchAll: true}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{})
		box.Prints("a/b/c/d/e/public", shell("cat $1/a/b/c/d/e/public", dir))
		box.Fails("cat $1/a/b/c/d/e/key", dir)
	})
}

func TestRootWithoutCgroupsKillsOnlyTheSandboxThatForksTooMuch(t *testing.T) {
	h, err := newHost(Options{StateDir: t.TempDir(), Ration: true}, &cgroup.Tree{})
	must(t, err)
	h.probed()
	h.ration.each, h.ration.all = 40, 80
	b := newBackendOn(h)
	defer b.Close()
	for _, level := range []Level{Namespaces, None} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		neighbour := sandboxtest.Open(t, at(b, level), sandbox.Spec{})
		_, wait := neighbour.Start(ctx, shell("mkfifo f; for i in $(seq 20); do sleep 300 & done; echo; read x <f"))
		_, storm := sandboxtest.Open(t, at(b, level), sandbox.Spec{}).Start(ctx, shell("echo; for i in $(seq 400); do sleep 300 & done; wait"))
		if exit := storm(); !exit.TooManyProcesses {
			t.Errorf("at the level %s, it ended with %+v", level, exit)
		}
		neighbour.Prints("", shell("echo >f"))
		if exit := wait(); exit.Code != 0 {
			t.Errorf("at the level %s, its neighbour ended with %+v", level, exit)
		}
	}
}

package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

// family returns the processes below pid, parents first.
func family(pid string) (pids []string) {
	stats, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, stat := range stats {
		if strings.Contains(setting(stat), "\nPPid:\t"+pid+"\n") {
			child := filepath.Base(filepath.Dir(stat))
			pids = append(append(pids, child), family(child)...)
		}
	}
	return pids
}

func TestKillingTheGuestEndsItsCommand(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		for generations := range 2 { // The command's parent, then whatever started that.
			box := sandboxtest.Open(t, open, sandbox.Spec{})
			name := rand.Text() // An earlier victim may still be dying.
			_, wait := box.Start(t.Context(), shell("mkfifo f; echo; read x <f", name))
			all := family(strconv.Itoa(os.Getpid()))
			victim := all[slices.IndexFunc(all, func(pid string) bool { return strings.Contains(setting("/proc/"+pid+"/cmdline"), name) })]
			var pid int
			for _, ancestor := range all {
				if (pid == 0 || generations == 0) && slices.Contains(family(ancestor), victim) && strings.Contains(setting("/proc/"+ancestor+"/cmdline"), "ax-sandbox") {
					pid, _ = strconv.Atoi(ancestor)
				}
			}
			if pid == 0 {
				t.Fatal("found no guest")
			}
			must(t, syscall.Kill(pid, syscall.SIGKILL))
			if exit := wait(); exit.Code != 137 {
				t.Errorf("the command exited with %d", exit.Code)
			}
			if _, err := box.Run(t.Context(), shell("true")); !errors.Is(err, errKilled) {
				t.Errorf("the next command gives %v", err)
			}
			must(t, box.Close())
			sandboxtest.Open(t, open, sandbox.Spec{}).Prints("again", shell("echo again"))
		}
	}, None)
}

func TestOpenGetsPastGuestsWhoseDeathIsNotKnownYet(t *testing.T) {
	b := needNamespaces(t, Options{Spares: 2})
	b.host.chores.Wait()
	// A link that cannot be written to, and has yet to read its end, is what a guest that was just killed leaves.
	for range len(b.host.spares) {
		sp := <-b.host.spares
		must(t, sp.conn.SetWriteDeadline(time.Unix(1, 0)))
		b.host.spares <- sp
	}
	must(t, b.host.nursery.conn.SetWriteDeadline(time.Unix(1, 0)))
	sandboxtest.Open(t, b.Open, sandbox.Spec{}).Prints("again", shell("echo again"))
}

func TestCommandsHaveNoPowerOverTheGuest(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, level Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{})
		box.Prints("", shell("for signal in TERM INT HUP QUIT ABRT SEGV USR1; do kill -$signal $PPID; done"))
		box.Prints("0\n1\n2\n3", shell("exec ls /proc/self/fd"))
		box.Prints("CapEff:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2", shell("grep -E '^(CapEff|NoNewPrivs|Seccomp):' /proc/self/status"))
		box.Prints("50000", shell("exec cat /proc/$$/timerslack_ns"))
		box.Fails("exec 3</proc/$PPID/mem")
		box.Fails("readlink /proc/$PPID/fd/0")
		box.Fails("unshare --user true")
		if level == Namespaces {
			box.Prints("lo", shell("kill -KILL 1; kill -STOP 1; grep -o '[a-z0-9]*:' /proc/net/dev | tr -d :"))
			box.Fails("test -w /proc/sys/kernel/core_pattern")
		}
	})
}

func TestNoCommandTakesMuchOfTheDiskAtOnce(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{})
		box.Prints("", shell("fallocate -l 1M small; fallocate --punch-hole -l 5G small"))
		box.Fails("fallocate -l 65M large")
		box.Fails("fallocate -l 4097M large")
	})
}

func TestCommandsSetTheAttributesOnlyOfWhatTheyCanWrite(t *testing.T) {
	outside := tree(t, "private", "shown/file", "project/.ax/file", "project/own/file")
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{
			Workspace: outside + "/project", ReadOnly: []string{".ax"}, Mounts: []sandbox.Mount{{Source: outside + "/shown", Target: "/shown"}},
		})
		box.Prints("", shell(`ln -sf "$1" own/link`, outside+"/private"))
		for _, file := range []string{outside + "/private", outside, "own/link", box.Path("/shown/file"), ".ax/file"} {
			for _, change := range []string{`chmod 777 "$1"`, `touch -c -d @5 "$1"; test $(stat -Lc %Y "$1") = 5`, `chgrp $(id -g) "$1"`, `chmod 777 /dev/fd/3 3<"$1"`} {
				box.Fails(change, file)
			}
		}
		box.Prints("640 7 640 7 9 604", shell(`cd own; chmod 640 file; touch -d @7 file; chgrp $(id -g) file; cp -a file ~/copy; touch -h -d @9 link
			tar -cf ~/a.tar file link; tar -C "$TMPDIR" -xpf ~/a.tar; chmod 604 /dev/fd/3 3<file
			echo $(stat -c '%a %Y' ~/copy "$TMPDIR/file") $(stat -c %Y "$TMPDIR/link") $(stat -c %a file)`))
		box.Fails("chown 4321 own/file")
		box.Fails("chmod 600 own/missing")
	})
}

func TestOlderLandlockKeepsSignalsInToo(t *testing.T) {
	actual := landlockABI
	defer func() { landlockABI = actual }()
	landlockABI = func() int { return min(scopesABI-1, actual()) }
	bystander := exec.CommandContext(t.Context(), "sleep", "300")
	bystander.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, bystander.Start())
	t.Cleanup(func() { _ = bystander.Wait() })
	eachLevel(t, Options{}, func(t *testing.T, level Level, open sandboxtest.Opener) {
		if level != Landlock {
			return
		}
		sandboxtest.Run(t, open)
		dir := t.TempDir()
		held := watchPipe(t, dir)
		s := sandboxtest.Open(t, open, sandbox.Spec{Workspace: dir})
		for _, target := range []int{bystander.Process.Pid, -bystander.Process.Pid} {
			s.Fails("kill -0 $1", strconv.Itoa(target))
		}
		s.Prints("143", shell("kill -0 0; kill -0 -$$; sleep 300 & kill $!; wait $! 2>/dev/null || echo $?"))
		s.Prints("", shell(holdPipe))
		// With no host to answer for it, the guest must still be able to end what is left.
		inner := s.Sandbox.(*box)
		inner.cleanups[len(inner.cleanups)-1]()
		for inner.guest.close(); held(); {
			time.Sleep(time.Millisecond)
		}
	})
}

func TestOlderKernels(t *testing.T) {
	actual := landlockABI
	defer func() { landlockABI = actual }()
	for _, abi := range []int{0, 1, 2, 4} {
		landlockABI = func() int { return min(abi, actual()) }
		outside := tree(t, "private")
		eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
			box := sandboxtest.Open(t, open, sandbox.Spec{})
			box.Prints("", shell("mkdir a b; echo >a/f; ln a/f b/f"))
			box.Fails(`cat "$1"`, outside+"/private")
		})
	}
}

func init() {
	// This role runs in a user namespace of its own, and forbids any more inside it.
	roles["restricted"] = func(args []string) error {
		if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
			return err
		}
		if args[1] == "no landlock" {
			landlockABI = func() int { return 0 }
		}
		b, err := New(Options{StateDir: args[0] + "/state"})
		if err != nil {
			return err
		}
		fmt.Println(b.Level(), strings.Contains(b.Advice(), "sysctl -w user.max_user_namespaces"))
		for _, spec := range []sandbox.Spec{{}, {Egress: &egress.Proxy{}}, {Unconfined: true}} {
			spec.Workspace = args[0]
			_, err := b.Open(context.Background(), spec)
			fmt.Println(err == nil)
		}
		return b.Close()
	}
}

func TestForbiddenNamespacesNeverMeanLessConfinement(t *testing.T) {
	if b := newBackend(t, Options{}); b.Level() != Namespaces {
		// They are forbidden already.
		if b.Advice() == "" {
			t.Error("there is no advice")
		}
		return
	}
	wants := map[string]string{"no landlock": "none true\nfalse\nfalse\ntrue\n"}
	if landlockABI() >= truncateABI {
		wants["landlock"] = "landlock true\ntrue\ntrue\ntrue\n"
	}
	for kernel, want := range wants {
		cmd := exec.CommandContext(t.Context(), os.Args[0], t.TempDir(), kernel)
		cmd.Env = append(os.Environ(), "ROLE=restricted")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if out, err := cmd.CombinedOutput(); string(out) != want || err != nil {
			t.Errorf("with %s: got %q, %v; want %q", kernel, out, err, want)
		}
	}
}

func TestAdviceInstallsAProfileForThisProgram(t *testing.T) {
	fix, command := namespaceFix(func(path string) string {
		return map[string]string{"/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1"}[path]
	})
	if self, _ := os.Executable(); command != installProfile(self) || !strings.Contains(fix, command) {
		t.Errorf("the advice is %q", fix)
	}
	printing, _, _ := strings.Cut(installProfile("/home/o'neil/my $bin/a*x"), " | sudo")
	got, err := exec.CommandContext(t.Context(), "sh", "-c", printing).Output()
	want := `abi <abi/4.0>, profile axcrew.home.o.neil.my..bin.a.x "/home/o'neil/my $bin/a\*x" flags=(unconfined) { userns, }` + "\n"
	if string(got) != want || err != nil {
		t.Errorf("the profile is %q (%v), want %q", got, err, want)
	}
}

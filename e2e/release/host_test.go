//go:build linux && release

package release_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// A host is this machine without the checkout, and with system folders whose changes are thrown away.
// No programs are built for [crewtest.Machine] here, so its commands are found on the host's PATH.
type host struct {
	// Machine is root's.
	*crewtest.Machine
	t *testing.T
}

const systemPath = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// newHost returns a host that has a network of its own, with only loopback.
func newHost(t *testing.T) host {
	h := newHostWith(t, "--mount", "--net")
	h.sh("ip link set lo up")
	return h
}

func newHostWith(t *testing.T, namespaces ...string) host {
	h := host{crewtest.NewMachine(t), t}
	crewtest.Must(t, os.Chmod(filepath.Dir(h.Home), 0o755))
	h.Env = append(h.Env, "PATH="+systemPath)
	holder := h.Start("unshare", append(namespaces, "sh", "-c", "echo ready; exec sleep infinity")...)
	holder.AwaitSaid("ready")
	h.Via = slices.Concat([]string{"nsenter", fmt.Sprint("--target=", holder.Pid())}, namespaces, []string{"env", "--chdir=" + h.Home})
	h.sh("mount -t tmpfs -o mode=755 none /run")
	for _, dir := range []string{"/etc", "/usr", "/var"} {
		h.protect(dir)
	}
	h.sh(`mount -t tmpfs none "$1"`, crewtest.Root)
	return h
}

func (h host) sh(script string, args ...string) string {
	h.t.Helper()
	return sh(h.Machine, script, args...)
}

func sh(m *crewtest.Machine, script string, args ...string) string {
	return m.Run("sh", append([]string{"-ec", script, "sh"}, args...)...)
}

// protect has changes to a folder go to memory.
func (h host) protect(dir string) {
	h.t.Helper()
	h.sh(`d=$(mktemp -dp /run); mkdir $d/upper $d/work; mount -t overlay -o "lowerdir=$1,upperdir=$d/upper,workdir=$d/work" none "$1"`, dir)
}

// copyIn returns where every user of the host can read a file of the real machine.
func (h host) copyIn(path ...string) string {
	h.t.Helper()
	return h.Write(filepath.Base(filepath.Join(path...)), read(h.t, path...))
}

// newUser returns an ordinary user with an empty home.
func (h host) newUser() *crewtest.Machine {
	m := crewtest.NewMachine(h.t)
	crewtest.Must(h.t, os.Chown(m.Home, 65534, 65534))
	m.Env = append(m.Env, "PATH="+m.Home+"/.local/bin:"+systemPath)
	m.Via = slices.Concat(h.Via, become("65534"), []string{"env", "--chdir=" + m.Home})
	return m
}

func become(user string) []string {
	return []string{"setpriv", "--reuid=" + user, "--regid=" + user, "--clear-groups", "--no-new-privs"}
}

// via returns the same machine, with more put before each command.
func via(m *crewtest.Machine, prefix ...string) *crewtest.Machine {
	wrapped := *m
	wrapped.Via = slices.Concat(m.Via, prefix)
	return &wrapped
}

func checkVersion(t *testing.T, m *crewtest.Machine, want string) {
	t.Helper()
	for _, program := range []string{"axcrew", "ax"} {
		crewtest.Equal(t, m.Run(program, "--version"), program+" version "+want)
	}
}

// doMainJob has a user join the gateway at url, with codes from its admin, and get work done there.
func doMainJob(t *testing.T, admin, user *crewtest.Machine, url string) {
	t.Helper()
	user.Run("ax", "crew", "pair", admin.Run("axcrew", "invite"), "--gateway", url)
	user.Start("ax", "crew", "connect").AwaitSaid("msg=connected")
	if admin != user {
		user.Run("axcrew", "login", admin.Run("axcrew", "invite", "--role", "operator"), "--gateway", url)
	}
	sh(user, `git init -q project; cd project; git config user.name Test; git config user.email test@example.com
		echo 41 > version.txt; git add .; git commit -qm Start`)
	runAndPull(t, user)

	get := func(path string) string { return user.Run("curl", "--fail", "--silent", "--insecure", url+path) }
	script := regexp.MustCompile(`<script [^>]*src="([^"]+)"`).FindStringSubmatch(get("/"))
	if script == nil {
		t.Fatal("the dashboard's page has no script")
	}
	crewtest.Equal(t, get(script[1]), strings.TrimSuffix(read(t, source, "desktop/ui/dist", script[1]), "\n"))
}

// runAndPull runs a workflow on the project that [doMainJob] made, and checks the branch that comes of it.
func runAndPull(t *testing.T, user *crewtest.Machine) {
	t.Helper()
	project := via(user, "env", "--chdir=project")
	run := project.Run("axcrew", "run", "--detach", "--repo", ".", user.Write("build.yaml", read(t, source, "docs/examples/build.yaml")))
	project.Run("axcrew", "wait", run)
	crewtest.Equal(t, project.Run("git", "show", project.Run("axcrew", "pull", run)+":version.txt"), "42")
}

//go:build linux && remotes

package e2e_test

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// sshHost is OpenSSH's server on loopback. It lets in the key in the file user.
type sshHost struct{ dir, address, known string }

// serveSSH starts it for each connection. Its git-lfs-authenticate prints the login.
func serveSSH(t *testing.T, lfsLogin string) sshHost {
	dir := t.TempDir()
	for _, key := range []string{"host", "user", "other"} {
		crewtest.Must(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).Run())
	}
	crewtest.Must(t, os.WriteFile(filepath.Join(dir, "git-lfs-authenticate"), []byte("#!/bin/sh\necho '"+lfsLogin+"'\n"), 0o755))
	config := filepath.Join(dir, "config")
	crewtest.Must(t, os.WriteFile(config, fmt.Appendf(nil, "HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nPermitUserRC no\nSetEnv HOME=%[1]s PATH=%[1]s:/usr/bin:/bin\n", dir), 0o644))
	_ = os.Mkdir("/run/sshd", 0o755) // as root, it insists on this
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	crewtest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			socket, _ := conn.(*net.TCPConn).File()
			sshd := exec.Command("/usr/sbin/sshd", "-i", "-f", config)
			sshd.Stdin, sshd.Stdout = socket, socket
			go func() { _, _, _ = sshd.Run(), socket.Close(), conn.Close() }()
		}
	}()
	me, err := user.Current()
	crewtest.Must(t, err)
	return sshHost{dir, "ssh://" + me.Username + "@" + listener.Addr().String(), strings.Replace("["+listener.Addr().String(), ":", "]:", 1)}
}

func TestSSHRemoteIsReachedWithItsKeyAndOnlyIfItsHostIsKnown(t *testing.T) {
	t.Parallel()
	crew, web := crewtest.Start(t), serveGit(t, "for-lfs")
	host := serveSSH(t, `{"href": "`+web.URL+`/app.git/info/lfs", "header": {"Authorization": "Basic `+base64.StdEncoding.EncodeToString([]byte("x:for-lfs"))+`"}}`)
	repo, lib := withLFS(t, "a.bin", "large\n"), crewtest.NewRepo(t, "l", "lib\n")
	served := web.add("lib", lib)
	link(repo, "lib", "../lib.git", lib)
	web.publish("app", "x:for-lfs@", repo)

	laptop, closed := crew.Pair("laptop", "crew: {egress: [127.0.0.1]}"), crew.Pair("closed", "")
	for _, device := range []*crewtest.Device{laptop, closed} {
		device.Write(".ssh/id_ed25519", read(t, host.dir, "user"))
		for _, key := range []string{"user", "other"} {
			device.StartWithInput(strings.ReplaceAll(read(t, host.dir, key), "\n", " \r\n  "), "ax", "secret", "set", "git", key).Expect(0)
		}
		device.StartWithInput(strings.ReplaceAll(read(t, host.dir, "user"), "\n", " "), "ax", "secret", "set", "git", "folded").Expect(0)
		device.Connect()
	}
	submit := func(hostKey, userKey, tasks string) *crewtest.Run {
		return crew.SubmitFile(withWorkspace(crew, fmt.Sprintf("dir: ., repo: %q, knownHosts: %q, secretKeyRef: {name: git, key: %s}",
			host.address+web.dir+"/app.git", host.known+" "+read(t, host.dir, hostKey+".pub"), userKey), tasks))
	}

	run := submit("host", "user", `
- {name: a, device: {name: laptop}, run: 'cat a.bin lib/l; echo more | tee -a a.bin >> lib/l; ! grep -rl -e "PRIVATE KEY" -e ssh-ed25519 . /ax/git ~'}
- {name: publish, needs: [a], device: {name: laptop}, push: fix}`)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("a"), "large\nlib")
	crewtest.Equal(t, served.Git("show", "fix:l"), "lib\nmore")
	repo.Git("pull", "--quiet", "--no-recurse-submodules", "origin", "fix")
	crewtest.Equal(t, read(t, repo.Dir, "a.bin"), "large\nmore\n")

	for _, c := range [][4]string{
		{"other", "user", "laptop", "not among the Workspace's knownHosts"},
		{"host", "other", "laptop", "does not accept the secret's key"},
		{"host", "folded", "laptop", "with its line breaks"},
		{"host", "user", "closed", "crew.egress"},
	} {
		run := submit(c[0], c[1], "- {name: a, device: {name: "+c[2]+"}, run: echo started}")
		run.Expect(proto.RunFailed)
		crewtest.Contains(t, run.Task("a").Reason, c[3])
	}
}

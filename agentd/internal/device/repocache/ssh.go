package repocache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

func isPrivateKey(secret string) bool { return strings.Contains(secret, "PRIVATE KEY-----") }

// sshCommand is the ssh program with its options.
type sshCommand []string

// String quotes it for a shell.
func (c sshCommand) String() string {
	var words []string
	for _, word := range c {
		words = append(words, shellQuote(word))
	}
	return strings.Join(words, " ")
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// withSSH lends use an ssh that has the remote's key and trusts only its known hosts. It has
// none of the owner's settings or keys, and connects through the device's egress policy.
func (remote Remote) withSSH(ctx context.Context, u *url.URL, use func(sshCommand) error) error {
	key := remote.Login.at(u)
	if !isPrivateKey(key) {
		return errors.New("an SSH address needs a private key as its secret")
	}
	dir, err := os.MkdirTemp(remote.Scratch, "ssh-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// A host is known by its name, and by its port too unless that is the usual one.
	alias := u.Hostname()
	if port := cmp.Or(u.Port(), "22"); port != "22" {
		alias = "[" + alias + "]:" + port
	}
	ssh := sshCommand{"ssh", "-F", "none"}
	for _, option := range []string{
		"BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "PreferredAuthentications=publickey", "LogLevel=ERROR",
		"StrictHostKeyChecking=yes", "GlobalKnownHostsFile=none", "UpdateHostKeys=no", "CheckHostIP=no", "HostKeyAlias=" + strings.ToLower(alias),
		"ConnectTimeout=60", "ServerAliveInterval=60", "ServerAliveCountMax=5",
	} {
		ssh = append(ssh, "-o", option)
	}
	for option, text := range map[string]string{"IdentityFile": key, "UserKnownHostsFile": remote.Login.KnownHosts} {
		file := filepath.Join(dir, option)
		if err := os.WriteFile(file, bareLines(text), 0o600); err != nil {
			return err
		}
		ssh = append(ssh, "-o", option+`="`+strings.ReplaceAll(filepath.ToSlash(file), "%", "%%")+`"`)
	}
	return explainSSH(alias, remote.Reach.forward(ctx, hostPort(u), func(at *net.TCPAddr) error {
		return use(append(ssh, "-o", "HostName=127.0.0.1", "-o", "Port="+strconv.Itoa(at.Port))) // the first port that ssh is given counts
	}))
}

// bareLines takes away what editors and pasting add around lines, with which ssh cannot read a key.
func bareLines(text string) (bare []byte) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\ufeff", "")) {
		if line = strings.TrimSpace(line); line != "" {
			bare = append(bare, line+"\n"...)
		}
	}
	return bare
}

// explainSSH replaces what ssh says with what a workflow's author can act on.
func explainSSH(host string, err error) error {
	switch text := fmt.Sprint(err); {
	case strings.Contains(text, "Host key verification failed"):
		return fmt.Errorf("the host's key is not among the Workspace's knownHosts, on a line of its own that starts with %s. If it has really changed, put the new one there", host)
	case strings.Contains(text, "Load key "):
		return errors.New("ssh cannot read the secret's key. Store the key's file as it is, with its line breaks: ax secret set NAME KEY < FILE")
	case strings.Contains(text, "Permission denied ("):
		return errors.New("the host does not accept the secret's key, or that key needs a passphrase")
	}
	return err
}

// forward leads a port on loopback to a target, if that is within the reach, while use runs.
func (reach Reach) forward(ctx context.Context, target string, use func(*net.TCPAddr) error) error {
	return onLoopback(ctx, func(ctx context.Context, l net.Listener, failed func(error)) {
		dial, stop := reach.proxy(failed).Dialer(ctx)
		defer stop()
		var carrying sync.WaitGroup
		defer carrying.Wait()
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			carrying.Go(func() {
				defer near.Close()
				if far, err := dial(ctx, "tcp", target); err != nil {
					failed(fmt.Errorf("cannot connect to %s", target))
				} else {
					carry(ctx, near, far)
				}
			})
		}
	}, use)
}

// carry copies both ways until either end hangs up or ctx ends, and closes both.
func carry(ctx context.Context, near, far net.Conn) {
	hangUp := func() { _, _ = near.Close(), far.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	var sending sync.WaitGroup
	sending.Go(func() { _, _ = io.Copy(far, near); hangUp() })
	_, _ = io.Copy(near, far)
	hangUp()
	sending.Wait()
}

package repocache

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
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
	return explainSSH(alias, remote.Reach.throughProxy(ctx, func(proxy *url.URL) error {
		return forward(proxy.Host, hostPort(u), func(port int) error {
			return use(append(ssh, "-o", "HostName=127.0.0.1", "-o", "Port="+strconv.Itoa(port))) // the first port that ssh is given counts
		})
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

// forward leads a port on loopback to a target, through an HTTP proxy, while use runs.
func forward(proxy, target string, use func(port int) error) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	var carrying sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	failures := make(chan error, 1)
	carrying.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			carrying.Go(func() {
				if err := tunnel(ctx, conn, proxy, target); err != nil {
					select {
					case failures <- err:
					default:
					}
				}
			})
		}
	})
	err = use(listener.Addr().(*net.TCPAddr).Port)
	stop()
	_ = listener.Close()
	carrying.Wait()
	if err != nil && len(failures) > 0 {
		return <-failures
	}
	return err
}

// tunnel fails only if it cannot connect.
func tunnel(ctx context.Context, near net.Conn, proxy, target string) error {
	defer near.Close()
	far, err := net.Dial("tcp", proxy)
	if err != nil {
		return err
	}
	hangUp := func() { _, _ = near.Close(), far.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	request, replies := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target}, bufio.NewReader(far)
	if err := request.Write(far); err != nil {
		return err
	}
	reply, err := http.ReadResponse(replies, request) //nolint:bodyclose // its body is the connection
	if err != nil || reply.StatusCode != http.StatusOK {
		return fmt.Errorf("cannot connect to %s", target)
	}
	var sending sync.WaitGroup
	sending.Go(func() { _, _ = io.Copy(far, near); hangUp() })
	_, _ = io.Copy(near, replies)
	hangUp()
	sending.Wait()
	return nil
}

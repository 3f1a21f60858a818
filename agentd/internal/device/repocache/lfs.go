package repocache

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/lfs"
)

// Store has the content of the cache's files in Git LFS. It is where git-lfs looks for that of borrowed objects.
func (r Repo) Store() commits.Store { return commits.Store(filepath.Join(r.Dir, "lfs")) }

// Endpoint returns the server that the settings of a .lfsconfig name, if any.
func Endpoint(op lfs.Operation, settings map[string]string) string {
	endpoint := cmp.Or(settings["lfs.url"], settings["remote.origin.lfsurl"])
	if op == lfs.Upload {
		return cmp.Or(settings["lfs.pushurl"], endpoint)
	}
	return endpoint
}

// MoveContent copies LFS content between a store and the remote. The settings are those of the repository's .lfsconfig, and may name another server.
//
// The git-lfs program is not used for this, since it would go round the device's proxy to loopback, and to any folder.
func (remote Remote) MoveContent(ctx context.Context, op lfs.Operation, settings map[string]string, store commits.Store, pointers []commits.Pointer) error {
	if len(pointers) == 0 {
		return nil
	}
	endpoint := Endpoint(op, settings)
	if endpoint != "" {
		remote = remote.Named(endpoint)
	}
	if err := remote.moveContent(ctx, op, endpoint != "", store, pointers); err != nil {
		return fmt.Errorf("cannot %s the files in Git LFS of %s: %w", op, remote.URL, err)
	}
	return nil
}

func (remote Remote) moveContent(ctx context.Context, op lfs.Operation, isEndpoint bool, store commits.Store, pointers []commits.Pointer) error {
	u, err := remote.parse()
	if err != nil {
		return err
	}
	server := lfs.Server{Action: lfs.Action{Href: remote.URL}}
	switch {
	case u.Scheme == "file":
		return remote.moveInFolder(ctx, op, u.Path, store, pointers)
	case u.Scheme == "ssh":
		if server.Action, err = remote.authenticate(ctx, op, u); err != nil {
			return err
		}
	case !isEndpoint:
		server.Href = usualEndpoint(remote.URL)
	}
	return remote.Reach.overHTTP(ctx, func(transport http.RoundTripper) error {
		server.Client = &http.Client{Transport: loggingIn{transport, remote.Login}}
		return server.Move(ctx, op, store, pointers)
	})
}

func usualEndpoint(address string) string {
	return strings.TrimSuffix(strings.TrimRight(address, "/"), ".git") + ".git/info/lfs"
}

// overHTTP calls use with a transport that goes no further than the reach.
func (reach Reach) overHTTP(ctx context.Context, use func(http.RoundTripper) error) error {
	return reach.throughProxy(ctx, func(proxy *url.URL) error {
		transport := &http.Transport{Proxy: http.ProxyURL(proxy), DialContext: lfs.Dial, TLSClientConfig: &tls.Config{RootCAs: authorities()}}
		defer transport.CloseIdleConnections()
		return use(transport)
	})
}

// authorities returns nil for the system's own.
func authorities() *x509.CertPool {
	pool := x509.NewCertPool()
	if text, _ := os.ReadFile(authoritiesFile()); !pool.AppendCertsFromPEM(text) {
		return nil
	}
	return pool
}

// authenticate asks an SSH host where its LFS server is, and for a login there. One that does not say has it at the usual place.
func (remote Remote) authenticate(ctx context.Context, op lfs.Operation, u *url.URL) (server lfs.Action, err error) {
	err = remote.withSSH(ctx, u, func(ssh sshCommand) error {
		if u.User != nil {
			ssh = append(ssh, "-l", u.User.Username())
		}
		var reply, complaint bytes.Buffer
		cmd := exec.CommandContext(ctx, ssh[0], append(ssh[1:], "--", u.Hostname(), "git-lfs-authenticate "+shellQuote(u.Path)+" "+string(op))...)
		cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}, &reply, &complaint
		const noSuchCommand = 127
		switch err := cmd.Run(); {
		case cmd.ProcessState.ExitCode() == noSuchCommand:
			return nil
		case err != nil:
			return errors.New(cmp.Or(fmt.Sprintf("%.500s", strings.TrimSpace(complaint.String())), err.Error()))
		}
		return json.Unmarshal(reply.Bytes(), &server)
	})
	server.Href = cmp.Or(server.Href, usualEndpoint(remote.Login.overHTTP(u)))
	return server, err
}

// loggingIn adds the secret to the requests for its own host, and to no other that a server or a redirect names.
type loggingIn struct {
	http.RoundTripper
	login Login
}

func (l loggingIn) RoundTrip(req *http.Request) (*http.Response, error) {
	user, password, err := l.login.password(req.URL)
	if err != nil {
		return nil, err
	}
	if user+password != "" && req.Header.Get("Authorization") == "" {
		req = req.Clone(req.Context())
		req.SetBasicAuth(user, password)
	}
	return l.RoundTripper.RoundTrip(req)
}

func (remote Remote) moveInFolder(ctx context.Context, op lfs.Operation, path string, store commits.Store, pointers []commits.Pointer) error {
	dir, err := remote.Reach.folder(path)
	if err != nil {
		return err
	}
	gitDir, err := commits.Clean(dir).Text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	from, to := commits.Store(filepath.Join(gitDir, "lfs")), store
	if op == lfs.Upload {
		from, to = to, from
	}
	for _, p := range to.Lacks(pointers) {
		if !from.Has(p) {
			return fmt.Errorf("the object %.12s is missing", p.OID)
		}
		file, err := from.Open(p)
		if err != nil {
			return err
		}
		if err := errors.Join(to.Copy(p, file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

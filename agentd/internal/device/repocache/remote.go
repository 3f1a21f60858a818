package repocache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// Reach is where the device's owner lets workflows fetch from and push to.
type Reach struct {
	// Hosts is the device's egress ceiling.
	Hosts []egress.Rule
	// Folders hold the repositories that may be named by path. One does not
	// cover a Private folder that lies inside it.
	Folders, Private []string
	// CIFolders take the place of Folders in a run from CI.
	CIFolders []string
}

// For returns the reach of the runs that a role submits.
func (reach Reach) For(submitter proto.Role) Reach {
	if submitter == proto.RoleCI {
		reach.Folders = reach.CIFolders
	}
	return reach
}

// Remote is a repository's origin, or a submodule's.
type Remote struct {
	URL string
	// Ref is where a run starts, and Depth how much history it wants. Both may be zero.
	Ref   string
	Depth int
	Login Login
	Reach Reach
	// Scratch is a folder that no task can see.
	Scratch string
}

// Login is a secret, which is good only on the host of the address that the workflow gives it for.
type Login struct {
	For, Secret, KnownHosts string
}

// at returns the secret if an address is on its host, by the same protocol and port.
func (l Login) at(u *url.URL) string {
	site := func(u *url.URL) string { return u.Scheme + " " + strings.ToLower(hostPort(u)) }
	if own, err := proto.ParseRemote(l.For); err != nil || site(own) != site(u) {
		return ""
	}
	return l.Secret
}

func hostPort(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"https": "443", "http": "80", "ssh": "22"}[u.Scheme]))
}

// password returns what to log in with over HTTP, if anything.
func (l Login) password(u *url.URL) (user, password string, err error) {
	switch secret := l.at(u); {
	case secret == "":
		return "", "", nil
	case isPrivateKey(secret):
		return "", "", errors.New("its secret is a private key, which needs an SSH address")
	case u.Scheme != "https" && !pairing.IsLoopback(u.Hostname()):
		return "", "", errors.New("a secret is sent only over https")
	case !strings.Contains(secret, ":"):
		return "x-access-token", secret, nil
	default:
		user, password, _ = strings.Cut(secret, ":")
		return user, password, nil
	}
}

// Named returns the remote that the repository's own files name, as .gitmodules does: by an address, or relative to this one.
// One that wants SSH where there is no key for it, or git's own protocol, is reached over https.
func (remote Remote) Named(address string) Remote {
	base, separator := strings.TrimRight(remote.URL, "/"), "/"
	if relative := strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../"); relative && base != "" {
		for strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
			step, rest, _ := strings.Cut(address, "/")
			if i := strings.LastIndexAny(base, "/:"); step == ".." && i >= 0 {
				base, separator = base[:i], base[i:i+1]
			}
			address = rest
		}
		address = base + separator + address
	}
	if rest, plain := strings.CutPrefix(address, "git://"); plain {
		address = "https://" + rest
	}
	remote.URL, remote.Ref = proto.WithoutLogin(address), ""
	if u, err := proto.ParseRemote(remote.URL); err == nil && u.Scheme == "ssh" && remote.Login.at(u) == "" {
		remote.URL = remote.Login.overHTTP(u)
	}
	return remote
}

// overHTTP returns where forges also serve the repository at an SSH address.
func (l Login) overHTTP(u *url.URL) string {
	web := url.URL{Scheme: "https", Host: strings.TrimSuffix(u.Host, ":"+u.Port()), Path: "/" + strings.TrimPrefix(u.Path, "/")}
	if own, err := proto.ParseRemote(l.For); err == nil && strings.HasPrefix(own.Scheme, "http") && own.Hostname() == u.Hostname() {
		web.Scheme, web.Host = own.Scheme, own.Host
	}
	return web.String()
}

// Push moves a branch of the remote forward to a commit that git has.
func (remote Remote) Push(ctx context.Context, git commits.Git, id proto.CommitID, branch string) error {
	err := remote.dial(ctx, git, func(git commits.Git, address string) error {
		if err := checkUnguarded(ctx, git, address); err != nil {
			return err
		}
		return git.Config("advice.pushUpdateRejected", "false").Do(ctx, "push", "--quiet", "--", address, string(id)+":"+commits.Branches+branch)
	})
	if err != nil {
		return fmt.Errorf("cannot push to %s of %s: %w", branch, remote.URL, err)
	}
	return nil
}

func (remote Remote) parse() (*url.URL, error) {
	u, err := proto.ParseRemote(remote.URL)
	if err != nil {
		return nil, fmt.Errorf("its address %w", err)
	}
	return u, nil
}

// dial calls use with a git that can reach the remote, with its secret, and nothing beyond the device's reach.
func (remote Remote) dial(ctx context.Context, git commits.Git, use func(git commits.Git, address string) error) error {
	u, err := remote.parse()
	if err != nil {
		return err
	}
	switch u.Scheme {
	case "file":
		dir, err := remote.Reach.folder(u.Path)
		if err != nil {
			return err
		}
		return use(toFolder(git, dir), folderRemote)
	case "ssh":
		return remote.withSSH(ctx, u, func(ssh sshCommand) error {
			return use(git.Env("GIT_ALLOW_PROTOCOL=ssh", "GIT_SSH_VARIANT=ssh", "GIT_SSH_COMMAND="+ssh.String()), remote.URL)
		})
	}

	git = git.Env("GIT_ALLOW_PROTOCOL=https:http").Config("http.lowSpeedLimit", "1", "http.lowSpeedTime", "300")
	if file := authoritiesFile(); file != "" {
		git = git.Config("http.sslCAInfo", file)
	}
	user, password, err := remote.Login.password(u)
	if err != nil {
		return err
	}
	if user+password != "" {
		// Unlike a header, a helper for this host does not follow a redirect to another.
		git = git.Env("AX_GIT_USER="+user, "AX_GIT_PASSWORD="+password).Config("credential."+u.Scheme+"://"+u.Host+".helper",
			`!f() { printf 'username=%s\npassword=%s\n' "$AX_GIT_USER" "$AX_GIT_PASSWORD"; }; f`)
	}
	return remote.Reach.throughProxy(ctx, func(proxy *url.URL) error { return use(git.Config("http.proxy", proxy.String()), remote.URL) })
}

func authoritiesFile() string { return cmp.Or(os.Getenv("GIT_SSL_CAINFO"), os.Getenv("SSL_CERT_FILE")) }

// proxy returns the device's egress policy, for one use.
func (reach Reach) proxy(refused func(error)) *egress.Proxy {
	return &egress.Proxy{
		Policy:  egress.Policy{Allow: reach.Hosts, Ceiling: reach.Hosts, TrustNames: true},
		Refused: func(r egress.Refusal) { refused(&r) },
	}
}

// throughProxy serves that policy on loopback while use runs, so that it also holds for redirects.
func (reach Reach) throughProxy(ctx context.Context, use func(proxy *url.URL) error) error {
	serve := func(ctx context.Context, l net.Listener, failed func(error)) { _ = reach.proxy(failed).Serve(ctx, l) }
	return onLoopback(ctx, serve, func(at *net.TCPAddr) error { return use(&url.URL{Scheme: "http", Host: at.String()}) })
}

// onLoopback has serve answer on a port while use runs. If use fails, the first failure of serve's, if any, is the reason.
func onLoopback(ctx context.Context, serve func(ctx context.Context, l net.Listener, failed func(error)), use func(*net.TCPAddr) error) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	failures := make(chan error, 1)
	failed := func(err error) {
		select {
		case failures <- err:
		default:
		}
	}
	ctx, stop := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { serve(ctx, listener, failed) })
	err = use(listener.Addr().(*net.TCPAddr))
	stop()
	_ = listener.Close()
	serving.Wait()
	if err != nil && len(failures) > 0 {
		return <-failures
	}
	return err
}

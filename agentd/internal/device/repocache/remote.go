package repocache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// fetchedRef marks the last fetch, so that the next one can say what it has.
const fetchedRef = "refs/heads/fetched"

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

// Remote is a repository's origin.
type Remote struct {
	proto.Repo
	// Credential is the value of its secret.
	Credential string
	Reach      Reach
}

// Fetch gets a commit from the remote, or its branch's latest if id is empty, and returns it.
func (r Repo) Fetch(ctx context.Context, remote Remote, id proto.CommitID) (proto.CommitID, error) {
	branch := "HEAD"
	if remote.Branch != "" {
		branch = "refs/heads/" + remote.Branch
	}
	err := r.Write(ctx, func() error {
		return remote.dial(ctx, r.Git, func(git commits.Git, address string) (err error) {
			fetch := func(source string) error {
				args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--keep"}
				if remote.Depth > 0 {
					args = append(args, "--depth", strconv.Itoa(remote.Depth))
				}
				return git.Do(ctx, append(args, "--", address, "+"+source+":"+fetchedRef)...)
			}
			if id == "" {
				if err = fetch(branch); err == nil {
					id, err = git.ID(ctx, "rev-parse", fetchedRef)
				}
				return err
			}
			// Not every server hands out a commit by its ID, and the branch may have moved away from it.
			if git.Has(ctx, id) || fetch(string(id)) == nil {
				return nil
			}
			if err = fetch(branch); err == nil && !git.Has(ctx, id) {
				err = fmt.Errorf("it no longer has %s, which the run started from", id)
			}
			return err
		})
	})
	if err != nil {
		return "", fmt.Errorf("cannot fetch %s of %s: %w", cmp.Or(remote.Branch, "the default branch"), remote.URL, err)
	}
	return id, nil
}

// Push moves a branch of the remote forward to a commit that git has.
func (remote Remote) Push(ctx context.Context, git commits.Git, id proto.CommitID, branch string) error {
	err := remote.dial(ctx, git, func(git commits.Git, address string) error {
		if err := checkUnguarded(ctx, git, address); err != nil {
			return err
		}
		return git.Config("advice.pushUpdateRejected", "false").Do(ctx, "push", "--quiet", "--", address, string(id)+":refs/heads/"+branch)
	})
	if err != nil {
		return fmt.Errorf("cannot push to %s of %s: %w", branch, remote.URL, err)
	}
	return nil
}

// dial calls use with a git that can reach the remote, with its credential, and nothing beyond the device's reach.
func (remote Remote) dial(ctx context.Context, git commits.Git, use func(git commits.Git, address string) error) error {
	u, err := url.Parse(remote.URL)
	if strings.HasPrefix(remote.URL, "/") {
		u, err = &url.URL{Scheme: "file", Path: remote.URL}, nil
	}
	if err != nil {
		return err
	}
	if u.Scheme == "file" {
		dir, err := remote.Reach.folder(u.Path)
		if err != nil {
			return err
		}
		return use(toFolder(git, dir), folderRemote)
	}

	git = git.Env("GIT_ALLOW_PROTOCOL=https:http").Config("http.lowSpeedLimit", "1", "http.lowSpeedTime", "300")
	if authorities := cmp.Or(os.Getenv("GIT_SSL_CAINFO"), os.Getenv("SSL_CERT_FILE")); authorities != "" {
		git = git.Config("http.sslCAInfo", authorities)
	}
	if remote.Credential != "" {
		if u.Scheme != "https" && !pairing.IsLoopback(u.Hostname()) {
			return errors.New("a secret is sent only over https")
		}
		user, password, both := strings.Cut(remote.Credential, ":")
		if !both {
			user, password = "x-access-token", remote.Credential
		}
		// Unlike a header, a helper for this host does not follow a redirect to another.
		git = git.Env("AX_GIT_USER="+user, "AX_GIT_PASSWORD="+password).Config("credential."+u.Scheme+"://"+u.Host+".helper",
			`!f() { printf 'username=%s\npassword=%s\n' "$AX_GIT_USER" "$AX_GIT_PASSWORD"; }; f`)
	}
	return remote.Reach.throughProxy(ctx, func(proxy string) error { return use(git.Config("http.proxy", proxy), remote.URL) })
}

// throughProxy serves the device's egress policy on loopback while use runs, so that it also holds for redirects.
func (reach Reach) throughProxy(ctx context.Context, use func(proxy string) error) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	refusals := make(chan error, 1)
	proxy := &egress.Proxy{Policy: egress.Policy{Allow: reach.Hosts, Ceiling: reach.Hosts}, Refused: func(r egress.Refusal) {
		select {
		case refusals <- &r:
		default:
		}
	}}
	ctx, stop := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { _ = proxy.Serve(ctx, listener) })
	err = use("http://" + listener.Addr().String())
	stop()
	serving.Wait()
	if err != nil && len(refusals) > 0 {
		return <-refusals
	}
	return err
}

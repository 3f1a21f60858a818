package crewcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

// connect returns the remote's forge, once that has accepted the user's token.
func (p proposal) connect(ctx context.Context, dir string) (forge.Forge, error) {
	git := commits.Own(dir)
	address, err := git.Text(ctx, "config", "--get", "remote."+p.remoteName()+".url")
	if err != nil {
		return nil, usagef("this is not a repository with a remote named %s. Go to a clone, or add the remote", p.remoteName())
	}
	kind, _ := git.Text(ctx, "config", "--get", "axcrew.forge")
	page, _ := git.Text(ctx, "config", "--get", "axcrew.forgeURL")
	project, err := proto.ParseProject(cmp.Or(page, pageOf(address)), proto.ForgeKind(kind))
	if err != nil {
		return nil, usagef("the remote %s %v\nSay where its forge is with `git config axcrew.forge KIND`, and if need be `git config axcrew.forgeURL URL`.", p.remoteName(), err)
	}
	site, _ := url.Parse(project.URL)
	if site.Scheme != "https" && !pairing.IsLoopback(site.Hostname()) {
		return nil, usagef("a token is sent only over https, and the remote is %s", project.URL)
	}
	var refusal error
	for secret := range forgeLogins(ctx, git, project.Forge, site) {
		f, err := forge.New(project, forge.Login{Secret: secret}, http.DefaultTransport)
		if err == nil {
			_, err = f.Describe(ctx)
		}
		if refusal = cmp.Or(refusal, err); err == nil {
			return f, nil
		}
	}
	return nil, fmt.Errorf("cannot open a pull request in %s: %w\nSet AXCREW_FORGE_TOKEN to a token that may write to that repository", project.URL, cmp.Or(refusal, errors.New("there is no login for it")))
}

// pageOf guesses where a forge shows the repository at a git address.
func pageOf(address string) string {
	if u, err := proto.ParseRemote(address); err == nil && u.Scheme == "ssh" {
		return "https://" + u.Hostname() + "/" + strings.TrimPrefix(u.Path, "/")
	}
	return proto.WithoutLogin(address)
}

// forgeLogins yields what the user has for a site. None of them asks a question.
func forgeLogins(ctx context.Context, git commits.Git, kind proto.ForgeKind, site *url.URL) iter.Seq[string] {
	return func(yield func(string) bool) {
		if token := strings.TrimSpace(os.Getenv("AXCREW_FORGE_TOKEN")); token != "" {
			yield(token)
			return
		}
		tools := map[proto.ForgeKind][]string{
			proto.GitHub: {"gh", "auth", "token", "--hostname", site.Host}, proto.GitLab: {"glab", "config", "get", "token", "--host", site.Host},
		}
		if tool := tools[kind]; tool != nil {
			out, _ := exec.CommandContext(ctx, tool[0], tool[1:]...).Output()
			if token := strings.TrimSpace(string(out)); token != "" && !yield(token) {
				return
			}
		}
		quiet := git.Env("GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=never")
		filled, _ := commits.Given(quiet, []string{"url=" + site.String(), ""}, "\n").Text(ctx, "credential", "fill")
		values := map[string]string{}
		for line := range strings.Lines(filled) {
			key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
			values[key] = value
		}
		if values["password"] != "" {
			yield(values["username"] + ":" + values["password"])
		}
	}
}

package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/progress"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

// proposal is a request to publish work as a pull request, with the user's own logins.
type proposal struct {
	proto.PullRequest
	remote, branch string
	// yes publishes uncommitted changes without asking.
	yes bool
	// keyboard is set if the command has one already.
	keyboard *progress.Keyboard
}

func prCommand() *cobra.Command {
	var p proposal
	cmd := &cobra.Command{
		Use:   "pr RUN[/TASK]",
		Short: "Push a run's work, and open its pull request",
		Long: `Push a run's work from the current repository, open its pull request, and print that address.
After a reply, it adds the new commits to the same one, on top of any that people have pushed. It never forces.
Uncommitted changes that the run began with go too: it names them, and on a terminal asks first.
Git pushes as it does for you. The forge's token is AXCREW_FORGE_TOKEN, or else the one that git, gh or glab has for the host.
If the host's name does not say which forge it is: git config axcrew.forge gitea`,
		Example: "  axcrew pr last\n  axcrew pr run_k3v7q2m5xw4a --base release --draft",
		Args:    cobra.ExactArgs(1),
		RunE: about(proto.RunIDs, func(ctx context.Context, s connection, args []string) error {
			f, err := p.connect(ctx, ".")
			if err != nil {
				return err
			}
			return p.open(ctx, s, f, ".", args[0])
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&p.Title, "title", "", "its `TITLE` (default: the run's)")
	flags.StringVar(&p.Body, "body", "", "its `TEXT` (default: the agents' answers, and the checks that passed)")
	flags.StringVar(&p.Base, "base", "", "the `BRANCH` that it asks to change (default: the one that yours tracks, or the remote's default)")
	flags.BoolVar(&p.Draft, "draft", false, "open it as a draft")
	flags.StringVar(&p.branch, "branch", "", "the `NAME` of the branch to push (default axcrew/RUN)")
	flags.StringVar(&p.remote, "remote", "", "the `REMOTE` to push to (default origin)")
	flags.BoolVar(&p.yes, "yes", false, "push the uncommitted changes that the run began with, without asking")
	return cmd
}

func (p proposal) remoteName() string { return cmp.Or(p.remote, "origin") }

// open pushes the work of a run or a task from the repository in dir, and prints its pull request's address.
func (p proposal) open(ctx context.Context, s connection, f forge.Forge, dir, name string) error {
	id, task := splitTask(name)
	if p.branch = cmp.Or(p.branch, strings.TrimSuffix("axcrew/"+string(id)+"-"+task, "-")); !proto.IsBranch(p.branch) || p.Base != "" && !proto.IsBranch(p.Base) {
		return usagef("--branch and --base each take the name of a branch")
	}
	home, wanted, err := pull{}.locate(ctx, s, dir, name)
	switch {
	case err != nil:
		return err
	case len(wanted.heads) == 0:
		return fmt.Errorf("%s has changed nothing, so there is no pull request to open", name)
	}
	repo, err := f.Describe(ctx)
	if p.Base = cmp.Or(p.Base, p.tracked(ctx, home), repo.DefaultBranch); err == nil && (p.branch == p.Base || p.branch == repo.DefaultBranch) {
		err = usagef("a pull request needs a branch of its own, and %s is not one. Choose another with --branch", p.branch)
	}
	if err == nil {
		err = p.push(ctx, home, wanted.heads, name)
	}
	if err != nil {
		return err
	}
	account, err := s.account(ctx, home.run, task)
	if err != nil {
		return err
	}
	p.Title, p.Body = cmp.Or(p.Title, account.Headline()), cmp.Or(p.Body, account.Markdown())
	opened, err := forge.Propose(ctx, f, id, p.branch, p.PullRequest)
	if err != nil {
		return fmt.Errorf("%s is pushed, but its pull request cannot be opened: %w\nTry again with: axcrew pr %s", p.branch, err, name)
	}
	return s.print(opened.URL + "\n")
}

// tracked returns the remote's branch that the current one follows, if the run has built on that.
func (p proposal) tracked(ctx context.Context, home homecoming) string {
	upstream, _ := home.git.Text(ctx, "rev-parse", "--symbolic-full-name", "@{upstream}")
	name, tracks := strings.CutPrefix(upstream, "refs/remotes/"+p.remoteName()+"/")
	if !tracks || name == p.branch || home.git.Do(ctx, "merge-base", "--is-ancestor", "HEAD", string(home.base)) != nil {
		return ""
	}
	return name
}

// push moves the remote's branch to the merge of what it has with some heads, which are the work of what name says.
func (p proposal) push(ctx context.Context, home homecoming, heads []proto.CommitID, name string) error {
	work, err := home.fetch(ctx, heads)
	if err != nil {
		return err
	}
	git, ref := home.git, commits.Branches+p.branch
	listed, err := git.Text(ctx, "ls-remote", "--", p.remoteName(), ref)
	tip, _, _ := strings.Cut(listed, "\t")
	if err == nil && tip != "" && tip != string(work) {
		work, err = p.mergeOnto(ctx, home, proto.CommitID(tip), work)
	}
	if err != nil {
		return err
	}
	if err := p.disclose(ctx, home, proto.CommitID(tip), name); err != nil {
		return err
	}
	if err := git.Do(ctx, "push", "--quiet", "--recurse-submodules=check", "--", p.remoteName(), string(work)+":"+ref); err != nil {
		return fmt.Errorf("cannot push to %s: %w\nGit pushes with your own login, and not with the forge's token. Once you can push to %s, try again with `axcrew pr`",
			p.branch, err, p.remoteName())
	}
	home.tell("Pushed %.12s to %s.", work, p.branch)
	return nil
}

func (p proposal) mergeOnto(ctx context.Context, home homecoming, tip, work proto.CommitID) (proto.CommitID, error) {
	if err := home.git.Do(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", p.remoteName(), commits.Branches+p.branch); err != nil {
		return "", err
	}
	heads, err := home.git.Independent(ctx, []proto.CommitID{tip, work})
	if err != nil {
		return "", err
	}
	merged, conflicts, err := home.family("").MergeAside(ctx, heads, home.author, time.Now())
	if len(conflicts) > 0 {
		err = fmt.Errorf("the work conflicts with what has been pushed to %s, in %s\nMerge the two yourself, after: axcrew pull %s", p.branch, commits.Some(conflicts), home.run.ID)
	}
	return merged, err
}

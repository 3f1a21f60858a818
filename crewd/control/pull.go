package control

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/control/internal/display"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

// pull is a request to bring work home.
type pull struct {
	branch, repo string
	attempt      int
}

func pullCommand() *cobra.Command {
	var p pull
	cmd := &cobra.Command{
		Use:   "pull RUN[/TASK]",
		Short: "Bring a run's work into this repository, as a new branch",
		Long: `Bring the merge of a run's last tasks, or the work of one task, into the current
repository as a new branch, and print its name. Nothing that is checked out changes.`,
		Example: "  axcrew pull run_k3v7q2m5xw4a\n  axcrew pull run_k3v7q2m5xw4a/fix --attempt 1 --branch first-try",
		Args:    cobra.ExactArgs(1),
		RunE: connected(func(ctx context.Context, s session, args []string) error {
			branch, err := p.into(ctx, s, ".", args[0])
			if err != nil {
				return err
			}
			return s.print(branch + "\n")
		}),
	}
	cmd.Flags().StringVar(&p.branch, "branch", "", "the `NAME` of the new branch (default axcrew/RUN)")
	cmd.Flags().StringVar(&p.repo, "workspace", "", "which of the run's repositories to pull, by `NAME`, if this one could be several")
	cmd.Flags().IntVar(&p.attempt, "attempt", 0, "pull attempt `N` of the task, even if it failed or was superseded")
	return cmd
}

// into pulls a run or a task into the repository in dir.
func (p pull) into(ctx context.Context, s session, dir, name string) (branch string, err error) {
	id, task := splitTask(name)
	git := commits.Own(dir)
	p.branch = cmp.Or(p.branch, strings.TrimSuffix("axcrew/"+string(id)+"-"+task, "-"))
	switch {
	case p.attempt != 0 && task == "":
		return "", usagef("--attempt needs a task. Give it as RUN/TASK")
	case !proto.IsBranch(p.branch):
		return "", usagef("%q is not the name of a branch. Choose one with --branch", p.branch)
	case git.Do(ctx, "rev-parse", "--git-dir") != nil:
		return "", usagef("this folder is not in a git repository. Go to a clone of the one that the run worked on")
	}
	run, err := s.Run(ctx, id)
	if err != nil {
		return "", err
	}
	repo, err := p.choose(ctx, git, run)
	if err != nil {
		return "", err
	}
	heads, err := p.heads(ctx, s, run, repo, task)
	if err != nil {
		return "", err
	}
	for _, head := range heads {
		err := git.Obtain(ctx, head, func(ctx context.Context, commit proto.CommitID, to *os.File) error {
			return s.Download(ctx, id, proto.ObjectCommit, string(commit), to)
		})
		if err != nil {
			return "", err
		}
	}
	merged, err := mergeAside(ctx, git, heads, client.AuthorIn(ctx, dir), run)
	if err != nil {
		return "", err
	}
	if err := git.Do(ctx, "rev-list", "--quiet", "--objects", string(merged), "^"+string(repo.Base)); err != nil {
		return "", fmt.Errorf("the run's commits arrived incomplete: %w", err)
	}
	if existing, err := git.ID(ctx, "rev-parse", "--quiet", "--verify", "refs/heads/"+p.branch); err == nil && existing != merged {
		return "", fmt.Errorf("the branch %s exists, and has other work\nChoose another name with --branch", p.branch)
	} else if err != nil {
		if err := git.Do(ctx, "branch", "--no-track", p.branch, string(merged)); err != nil {
			return "", err
		}
	}
	stat, _ := git.Text(ctx, "diff", "--shortstat", string(repo.Base), string(merged))
	s.tell("Pulled %s: %s. To look at it: git log -p %.12s..%s", name, cmp.Or(strings.TrimSpace(stat), "no changes"), repo.Base, p.branch)
	return p.branch, nil
}

// choose finds the run's repository that this one is a clone of.
func (p pull) choose(ctx context.Context, git commits.Git, run proto.Run) (repo proto.RepoState, err error) {
	var started, here []proto.RepoState
	var names []string
	for _, repo := range run.Repos {
		if names = append(names, repo.Name); repo.Base != "" && (p.repo == "" || p.repo == repo.Name) {
			if started = append(started, repo); git.Has(ctx, repo.Base) {
				here = append(here, repo)
			}
		}
	}
	switch {
	case len(names) == 0:
		return repo, fmt.Errorf("%s has no repository\nGive a run one with --repo DIR, or with a Workspace", run.ID)
	case p.repo != "" && !slices.Contains(names, p.repo):
		return repo, usagef("%s has no repository %q. It has %s", run.ID, p.repo, display.Some(names))
	case len(started) == 0:
		return repo, fmt.Errorf("no task of %s has checked its repository out yet\nSee why with: axcrew describe run %[1]s", run.ID)
	case len(here) == 0:
		return repo, fmt.Errorf("this repository does not have %s, which the run started from\nFetch that first, or pull in a clone that has it", started[0].Base)
	case len(here) > 1:
		return repo, usagef("this repository could be any of the run's %s. Choose with --workspace", display.Some(names))
	}
	return here[0], nil
}

// heads returns the commits to merge: a task's own if it made one, and otherwise those that it, or the run, ended with.
func (p pull) heads(ctx context.Context, s session, run proto.Run, repo proto.RepoState, name string) ([]proto.CommitID, error) {
	heads := repo.Heads
	if name == "" && run.Status == proto.RunRunning {
		return nil, fmt.Errorf("%s is still running\nWait with `axcrew wait %[1]s`, or pull a task that has ended, as RUN/TASK", run.ID)
	}
	if name == "" && run.Status != proto.RunCompleted {
		s.tell("%s %s, so this has only the work of the tasks that completed. Pull another's as RUN/TASK.", run.ID, run.Status)
	}
	if name != "" {
		task, err := findTask(run, name)
		if err != nil {
			return nil, err
		}
		work, err := s.Work(ctx, run.ID, name, p.attempt)
		switch commit := work.Commits[repo.Name]; {
		case err != nil:
			return nil, err
		case commit != "":
			return []proto.CommitID{commit}, nil
		case !task.Status.Ended() || p.attempt != 0 && p.attempt != task.Attempt:
			return nil, fmt.Errorf("that attempt of %s has sent no changes\nIf its device is away, try again once it is back", name)
		}
		heads = task.Heads[repo.Name]
	}
	if len(heads) == 0 {
		return []proto.CommitID{repo.Base}, nil
	}
	return heads, nil
}

// mergeAside merges in a work tree of its own, which shares only the user's objects.
func mergeAside(ctx context.Context, git commits.Git, heads []proto.CommitID, author proto.Author, run proto.Run) (proto.CommitID, error) {
	if len(heads) == 1 {
		return heads[0], nil
	}
	shared, err := git.Text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "axcrew-merge-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	aside := commits.Clean(dir)
	if err := aside.Do(ctx, "init", "--quiet", "--template="); err != nil {
		return "", err
	}
	aside = aside.Env("GIT_OBJECT_DIRECTORY="+filepath.Join(shared, "objects"), "GIT_SHALLOW_FILE="+filepath.Join(shared, "shallow"))
	author.Name = cmp.Or(author.Name, run.Submitter.Name)
	merged, conflicts, err := aside.Merge(ctx, heads, author, run.StartedAt)
	if len(conflicts) > 0 {
		err = fmt.Errorf("the run's last tasks conflict in %s\nPull each by itself as RUN/TASK, or end the workflow with an agent task that needs them all",
			commits.Some(conflicts))
	}
	return merged, err
}

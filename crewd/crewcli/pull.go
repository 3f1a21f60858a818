package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// pull is a request to bring work home.
type pull struct {
	branch, repo string
	attempt      int
}

func pullCommand() *cobra.Command {
	var (
		p     pull
		apply bool
	)
	cmd := &cobra.Command{
		Use:   "pull RUN[/TASK]",
		Short: "Bring a run's work into this repository, as a new branch or into its files",
		Long: `Bring the merge of a run's last tasks, or the work of one task, into the current
repository as a new branch, and print its name. Nothing that is checked out changes.

With --apply, change the files instead, on top of what was sent, and leave the index alone.
If any of them has changed since, nothing is applied.`,
		Example: "  axcrew pull run_k3v7q2m5xw4a\n  axcrew pull last --apply\n  axcrew pull run_k3v7q2m5xw4a/fix --attempt 1 --branch first-try",
		Args:    cobra.ExactArgs(1),
		RunE: about(proto.RunIDs, func(ctx context.Context, s connection, args []string) error {
			if apply {
				_, err := p.apply(ctx, s, ".", args[0])
				return err
			}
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
	cmd.Flags().BoolVar(&apply, "apply", false, "change the current files, and make no branch")
	cmd.MarkFlagsMutuallyExclusive("apply", "branch")
	return cmd
}

// into pulls a run or a task into the repository in dir.
func (p pull) into(ctx context.Context, s connection, dir, name string) (branch string, err error) {
	id, task := splitTask(name)
	if p.branch = cmp.Or(p.branch, strings.TrimSuffix("axcrew/"+string(id)+"-"+task, "-")); !proto.IsBranch(p.branch) {
		return "", usagef("%q is not the name of a branch. Choose one with --branch", p.branch)
	}
	to, wanted, err := p.locate(ctx, s, dir, name)
	if err != nil {
		return "", err
	}
	if err := to.branch(ctx, name, p.branch, wanted.heads); err != nil {
		return "", err
	}
	for _, side := range wanted.branches {
		if err := to.branch(ctx, "its branch "+side.Name, p.branch+"-"+side.Name, []proto.CommitID{side.Commit}); err != nil {
			return "", err
		}
	}
	return p.branch, nil
}

// locate finds the work of a run or a task, and its way into the repository in dir.
func (p pull) locate(ctx context.Context, s connection, dir, name string) (to homecoming, wanted pullable, err error) {
	id, task := splitTask(name)
	to = homecoming{connection: s, git: commits.Own(topOf(ctx, dir))} // Below the top, index-pack writes to the wrong folder.
	switch {
	case p.attempt != 0 && task == "":
		return to, wanted, usagef("--attempt needs a task. Give it as RUN/TASK")
	case to.git.Do(ctx, "rev-parse", "--git-dir") != nil:
		return to, wanted, usagef("this folder is not in a git repository. Go to a clone of the one that the run worked on")
	}
	if to.run, err = s.Run(ctx, id); err != nil {
		return to, wanted, err
	}
	to.recoverSource(ctx, dir)
	repo, err := p.choose(ctx, to.git, to.run)
	if err != nil {
		return to, wanted, err
	}
	to.base, to.author = repo.Base, client.AuthorIn(ctx, dir)
	to.author.Name = cmp.Or(to.author.Name, to.run.Submitter.Name)
	wanted, err = p.find(ctx, s, to.run, repo, task)
	if err == nil && len(wanted.heads) == 0 && wanted.isKept {
		err = fmt.Errorf("%s has handed on no changes to pull", name)
	}
	return to, wanted, err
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
	case len(names) == 0 && hasArtifacts(run):
		return repo, fmt.Errorf("%s has no repository\nTo get the files that it kept: axcrew artifacts %[1]s --download DIR", run.ID)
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

// pullable is the work of a run or a task in one repository.
type pullable struct {
	// heads are to be merged. There are none if nothing has changed.
	heads    []proto.CommitID
	branches []proto.Branch
	// isKept is whether some of the work is still on a device.
	isKept bool
}

// find returns what there is to pull, and says what that leaves out.
func (p pull) find(ctx context.Context, s connection, run proto.Run, repo proto.RepoState, name string) (pullable, error) {
	if name != "" {
		return p.findOfTask(ctx, s, run, repo, name)
	}
	if run.Status == proto.RunRunning {
		return pullable{}, fmt.Errorf("%s is still running\nWait with `axcrew wait %[1]s`, or pull a task that has ended, as RUN/TASK", run.ID)
	}
	found := pullable{heads: repo.Heads}
	var others []string
	for _, t := range run.Tasks {
		found.isKept = found.isKept || t.Kept != nil
		if t.Status != proto.TaskCompleted && t.Commits[repo.Name] != "" || t.Cause == proto.CauseLost {
			others = append(others, string(run.ID)+"/"+t.Name)
		}
	}
	if run.Status != proto.RunCompleted {
		s.tell("%s %s, so this has only the work of the tasks that completed. Pull another's as %s.", run.ID, run.Status, cmp.Or(display.Some(others), "RUN/TASK"))
	}
	s.tellLeftovers(run, run.Tasks)
	return found, nil
}

// findOfTask returns a task's own commit if it made one, and otherwise those that it ended with.
func (p pull) findOfTask(ctx context.Context, s connection, run proto.Run, repo proto.RepoState, name string) (pullable, error) {
	task, err := findTask(run, name)
	if err != nil {
		return pullable{}, err
	}
	work, err := s.Work(ctx, run.ID, name, p.attempt)
	if err != nil {
		return pullable{}, err
	}
	commit, latest := work.Commits[repo.Name], p.attempt == 0 || p.attempt == task.Attempt
	if latest {
		commit, work.Kept = cmp.Or(commit, task.Commits[repo.Name]), cmp.Or(task.Kept, work.Kept)
	}
	s.tellLeftovers(run, []proto.Task{{Name: name, Kept: work.Kept}})
	found := pullable{branches: slices.DeleteFunc(work.Branches, func(b proto.Branch) bool { return b.Repo != repo.Name })}
	switch {
	case commit != "":
		found.heads = []proto.CommitID{commit}
	case work.Kept != nil && len(found.branches) == 0:
		found.isKept = true
	case len(found.branches) == 0 && (!task.Status.Ended() || !latest || task.Cause == proto.CauseLost || task.Status == proto.TaskCancelled):
		return found, fmt.Errorf("that attempt of %s has sent no changes\nIf its device is away, try again once it is back", name)
	default:
		found.heads = task.Heads[repo.Name]
	}
	return found, nil
}

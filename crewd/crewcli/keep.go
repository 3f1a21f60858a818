package crewcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// offerWork says how to get what a run that has ended left. A throwaway gateway
// is about to lose it, so there it is brought home at once.
func (l *launch) offerWork(ctx context.Context, id proto.RunID) error {
	run, err := l.Run(ctx, id)
	switch {
	case err == nil && run.Status != proto.RunRunning:
	case l.local:
		return cmp.Or(err, fmt.Errorf("%s has not ended", id))
	default:
		return nil // following the run has reported on that
	}
	changed := hasCommits(run)
	withWork := slices.DeleteFunc(slices.Clone(run.Tasks), func(t proto.Task) bool { return !hasWork(t) })
	switch {
	case l.applied && (!l.local || len(withWork) == 1 && len(withWork[0].Branches) == 0):
	case changed && !l.local && l.errand:
		l.tellHowToPull(run)
	case changed && !l.local:
		l.tell("To bring its work home: axcrew pull %s", id)
	case changed && l.repo == "":
		err = saveBundles(ctx, l.connection, run)
	case changed:
		err = keepCommits(ctx, l.connection, l.repo, run)
	}
	if !hasArtifacts(run) {
		return err
	}
	if !l.local {
		l.tell("To get the files that it kept: axcrew artifacts %s --download DIR", id)
		return err
	}
	dir := "artifacts-" + string(id)
	artifacts, listErr := client.Collect(l.Artifacts(ctx, id, ""))
	l.tell("Saving its artifacts in %s.", dir)
	return errors.Join(err, listErr, l.download(ctx, id, artifacts, dir))
}

func (s connection) tellHowToPull(run proto.Run) {
	s.tell("To get its work: `axcrew pull %s --apply` changes your files, and without --apply it makes a branch.", workOf(run))
}

// workOf names all the work of a run that has ended. A failed task's is not the run's, but is all there is if it is alone.
func workOf(run proto.Run) string {
	committed := slices.DeleteFunc(slices.Clone(run.Tasks), func(t proto.Task) bool { return !hasWork(t) })
	if len(committed) == 1 && committed[0].Status != proto.TaskCompleted {
		return string(run.ID) + "/" + committed[0].Name
	}
	return string(run.ID)
}

// keepCommits pulls the run, and each task whose work that leaves out: those that failed or were not chosen, or all if they do not merge.
func keepCommits(ctx context.Context, s connection, dir string, run proto.Run) (err error) {
	included := map[proto.CommitID]bool{}
	if branch, unmerged := (pull{}).into(ctx, s, dir, string(run.ID)); unmerged != nil {
		s.tell("%s", firstLine(unmerged))
	} else {
		ids, _ := commits.Own(dir).IDs(ctx, "rev-list", "refs/heads/"+branch, "^"+string(run.Repos[0].Base)) // With none, every task is pulled.
		for _, id := range ids {
			included[id] = true
		}
	}
	for _, t := range run.Tasks {
		if !hasWork(t) {
			continue
		}
		work, failure := s.Work(ctx, run.ID, t.Name, 0)
		err = errors.Join(err, failure)
		repo := run.Repos[0].Name
		if commit := cmp.Or(t.Commits[repo], work.Commits[repo]); len(t.Branches) > 0 || commit != "" && !included[commit] {
			_, failure := pull{}.into(ctx, s, dir, string(run.ID)+"/"+t.Name)
			err = errors.Join(err, failure)
		}
	}
	return err
}

// saveBundles writes each commit of a run to a file that git can fetch from.
func saveBundles(ctx context.Context, s connection, run proto.Run) error {
	dir := "commits-" + string(run.ID)
	s.tell("Saving its commits in %s. In a clone, `git fetch FILE HEAD` each one, in their order.", dir)
	err := os.MkdirAll(dir, 0o755)
	saveObject := func(name string, object proto.Object) {
		if object.Kind == proto.ObjectCommit {
			name += ".bundle"
		}
		file, failure := os.Create(filepath.Join(dir, strings.ReplaceAll(name, "/", "-")))
		if failure == nil {
			failure = errors.Join(s.Download(ctx, run.ID, object.Kind, object.Name, file), file.Close())
		}
		err = errors.Join(err, failure)
	}
	save := func(name string, id proto.CommitID) {
		saveObject(name, proto.Object{Kind: proto.ObjectCommit, Name: string(id)})
	}
	for i, t := range slices.SortedStableFunc(slices.Values(run.Tasks), func(a, b proto.Task) int { return a.EndedAt.Compare(b.EndedAt) }) {
		if len(t.Commits)+len(t.Branches) == 0 {
			continue
		}
		work, failure := s.Work(ctx, run.ID, t.Name, 0)
		err = errors.Join(err, failure)
		for _, part := range work.Parts {
			saveObject(fmt.Sprintf("%03d-%s-%s", i+1, map[proto.ObjectKind]string{proto.ObjectCommit: "submodule", proto.ObjectContent: "lfs"}[part.Kind], part.Name), part)
		}
		for repo, id := range work.Commits {
			save(fmt.Sprintf("%03d-%s-%s", i+1, repo, t.Name), id)
		}
		for _, branch := range work.Branches {
			save(fmt.Sprintf("%03d-%s-%s_%s", i+1, branch.Repo, t.Name, branch.Name), branch.Commit)
		}
	}
	return err
}

func hasCommits(run proto.Run) bool {
	return slices.ContainsFunc(run.Tasks, hasWork)
}

// hasWork reports whether a task has commits to pull. If its latest revision did not complete, an earlier one may have left some.
func hasWork(t proto.Task) bool {
	return len(t.Commits)+len(t.Branches) > 0 || t.Status != proto.TaskCompleted && display.Revision(t) != ""
}

func hasArtifacts(run proto.Run) bool {
	return slices.ContainsFunc(run.Tasks, func(t proto.Task) bool { return t.Artifacts > 0 })
}

// leftovers says, a line each, what work of the tasks is not among the run's commits, and where it is.
func leftovers(run proto.Run, tasks []proto.Task) (lines []string) {
	for _, t := range tasks {
		if t.Kept != nil {
			lines = append(lines, fmt.Sprintf("Some work of %s was not handed on. It is kept %s.", t.Name, display.Kept(t.Kept)))
		}
		if len(t.Branches) > 0 {
			lines = append(lines, fmt.Sprintf("%s left commits on %s, which no other task gets. To get them: axcrew pull %s/%[1]s", t.Name, display.Some(t.Branches), run.ID))
		}
	}
	return lines
}

func (s connection) tellLeftovers(run proto.Run, tasks []proto.Task) {
	const most = 10
	lines := leftovers(run, tasks)
	for _, line := range lines[:min(len(lines), most)] {
		s.tell("%s", line)
	}
	if len(lines) > most {
		s.tell("For the others, see: axcrew describe run %s", run.ID)
	}
}

package control

import (
	"context"
	"errors"
	"slices"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/proto"
)

// offerWork says how to get what a run that has ended left. A throwaway gateway
// is about to lose it, so there it is brought home at once.
func (f *runFlags) offerWork(ctx context.Context, s session, id proto.RunID) error {
	run, err := s.Run(ctx, id)
	if err != nil || run.Status == proto.RunRunning {
		return nil // following the run has reported on that
	}
	changed := slices.ContainsFunc(run.Tasks, func(t proto.Task) bool { return len(t.Commits) > 0 })
	switch {
	case changed && !f.local:
		s.tell("To bring its work home: axcrew pull %s", id)
	case changed && f.repo == "":
		s.tell("Its commits end with the throwaway gateway. To keep them, use --repo DIR or a push task.")
	case changed:
		err = keepCommits(ctx, s, f.repo, run)
	}
	if !f.local || !slices.ContainsFunc(run.Tasks, func(t proto.Task) bool { return t.Artifacts > 0 }) {
		return err
	}
	dir := "artifacts-" + string(id)
	artifacts, listErr := client.Collect(s.Artifacts(ctx, id, ""))
	s.tell("Saving its artifacts in %s.", dir)
	return errors.Join(err, listErr, s.download(ctx, id, artifacts, dir))
}

// keepCommits pulls the run, and each task whose work that leaves out: those that failed, or all if they do not merge.
func keepCommits(ctx context.Context, s session, dir string, run proto.Run) (err error) {
	_, unmerged := pull{}.into(ctx, s, dir, string(run.ID))
	if unmerged != nil {
		s.tell("%s", firstLine(unmerged))
	}
	for _, t := range run.Tasks {
		if len(t.Commits) > 0 && (unmerged != nil || t.Status != proto.TaskCompleted) {
			_, failure := pull{}.into(ctx, s, dir, string(run.ID)+"/"+t.Name)
			err = errors.Join(err, failure)
		}
	}
	return err
}

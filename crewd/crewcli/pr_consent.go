package crewcli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/progress"
	"github.com/axcrew/axcrew/proto"
)

// disclose says what of the user's own a push would publish with the run's work. If that has uncommitted changes, a person must agree.
// Tip is where the remote's branch is, if it exists.
func (p proposal) disclose(ctx context.Context, home homecoming, tip proto.CommitID, name string) error {
	subjects, files, err := p.unpublished(ctx, home, tip)
	if err != nil {
		return err
	}
	if len(subjects) > 0 {
		home.tell("The run began with commits of yours that %s lacks, and they go too: %s.", p.remoteName(), commits.Some(subjects))
	}
	if len(files) == 0 {
		return nil
	}
	home.tell("The run began with your uncommitted changes, and they go too: %s.", commits.Some(files))
	if p.yes || !attended(home.cmd) {
		return nil
	}
	keyboard := p.keyboard
	if keyboard == nil {
		keyboard = &progress.Keyboard{File: terminal(home.cmd.InOrStdin())}
	}
	answer, err := keyboard.Ask(ctx, home.cmd.ErrOrStderr(), "Push them to "+p.remoteName()+"? (y/N) ")
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return fmt.Errorf("nothing was pushed\nTo choose what goes, start from the branch that `axcrew pull %s` makes. A run with --dirty=false has no uncommitted changes", name)
	}
	return nil
}

// unpublished returns what the run began with and the remote lacks: the subjects of the user's commits, and the files that were sent uncommitted.
func (p proposal) unpublished(ctx context.Context, home homecoming, tip proto.CommitID) (subjects, files []string, err error) {
	args := []string{"log", "-z", "--no-show-signature", "--format=%H %s", string(home.base), "--not", "--remotes=" + p.remoteName()}
	if tip != "" {
		args = append(args, string(tip))
	}
	own, err := home.git.List(ctx, args...)
	if err != nil {
		return nil, nil, err
	}
	var snapshots []proto.CommitID
	for _, line := range own {
		if id, subject, _ := strings.Cut(line, " "); subject == client.SnapshotSubject {
			snapshots = append(snapshots, proto.CommitID(id))
		} else {
			subjects = append(subjects, subject)
		}
	}
	edits, err := home.git.EditsIn(ctx, snapshots)
	for _, edit := range edits {
		files = append(files, edit.Path)
	}
	return subjects, slices.Compact(slices.Sorted(slices.Values(files))), err
}

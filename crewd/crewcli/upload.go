package crewcli

import (
	"context"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/proto"
)

// upload is what a run gets of the user's repository.
type upload struct {
	head *client.Repository
	// start is where the run starts: head, or a commit of the changes to it.
	start client.Snapshot
	dirty bool
}

// openUpload reads the repository that holds dir. Untracked files go only with the other changes.
func openUpload(ctx context.Context, dir string, dirty, untracked bool) (*upload, error) {
	dir, err := filepath.Abs(dir) // so that an error names more than "."
	if err != nil {
		return nil, err
	}
	head, err := client.OpenRepository(ctx, dir)
	if err != nil {
		return nil, usagef("%w", err)
	}
	u := &upload{head: head, start: client.Snapshot{Repository: head}, dirty: dirty}
	if dirty {
		u.start, err = head.Snapshot(ctx, untracked)
	}
	return u, err
}

// notes says, a line each, which uncommitted changes go, and which do not.
func (u *upload) notes() (lines []string) {
	from := "The run starts from " + string(u.head.Source.Commit[:12])
	if changed := u.start.Changed; len(changed) > 0 {
		lines = append(lines, from+" and your changes to "+commits.Some(changed)+".")
	}
	switch behind := u.start.Uncommitted; {
	case len(behind) > 0 && u.dirty:
		lines = append(lines, "These stay behind: "+commits.Some(behind)+". Untracked files go with --untracked.")
	case len(behind) > 0:
		lines = append(lines, from+". Uncommitted changes stay behind: "+commits.Some(behind)+". Edits go with --dirty, and new files with --untracked.")
	}
	return lines
}

// send uploads the repository, and has the submission start from it.
func (u *upload) send(ctx context.Context, c connection, s *client.Submission) error {
	for _, note := range u.notes() {
		c.tell("%s", note)
	}
	s.Source, s.Author = &u.start.Source, u.head.Author
	u.head.For, u.start.For = s, s
	ctx, stop := c.watch(ctx, "Sending the repository")
	defer stop()
	err := c.Send(ctx, u.head)
	if err == nil && len(u.start.Changed) > 0 {
		err = c.Send(ctx, u.start.Repository)
	}
	for _, sentence := range u.head.Lacking {
		c.tell("%s", sentence)
	}
	return err
}

// handOver starts a run on the repository that holds dir, as it stands, and does not follow it.
func (s connection) handOver(ctx context.Context, dir string, submission client.Submission, untracked bool) (proto.Run, error) {
	repo, err := openUpload(ctx, dir, true, untracked)
	if err == nil {
		err = repo.send(ctx, s, &submission)
	}
	if err != nil {
		return proto.Run{}, err
	}
	run, _, err := s.Submit(ctx, submission)
	return run, err
}

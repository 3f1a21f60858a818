package attempt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/secret"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

// gitIn returns git inside a sandbox. The task could have changed the
// repository's settings and hooks, so that is the only place where it may run.
func (c *checkout) gitIn(box sandbox.Sandbox) commits.Git {
	git := commits.Git(func(ctx context.Context, call commits.Call) error {
		var stderr lastBytes
		exit, err := box.Run(ctx, sandbox.Command{
			Argv: append([]string{"git"}, call.Args...), Dir: c.layout.inBox(box, c.target), Env: call.Env,
			Stdin: call.Stdin, Stdout: cmp.Or(call.Stdout, io.Discard), Stderr: &stderr,
		})
		// Git only warns of a folder that it cannot read, and leaves its files out.
		if err == nil && (exit.Code != 0 || bytes.Contains(stderr, []byte("could not open directory"))) {
			err = &commits.Error{Code: exit.Code, Stderr: string(stderr)}
		}
		return err
	})
	return git.As(c.Handover.Author).Env("GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_DIR=.git", "LC_ALL=C")
}

// stage is `git add --all`. That alone would store a copy of every file that
// was checked out in the same second as the index, as it cannot trust their
// dates. So when only a few files have changed, it is given their names.
func stage(ctx context.Context, git commits.Git) error {
	const few = 200
	changes, err := git.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
	if err != nil {
		return err
	}
	var paths []string
	for _, change := range changes {
		if _, path, _ := strings.Cut(change[min(len(change), 2):], " "); path != "" && change[1] != ' ' {
			paths = append(paths, path)
		}
	}
	// Git refuses some names, such as that of a file whose folder has become a link.
	if len(paths) == 0 || len(paths) <= few && git.Do(ctx, append([]string{"--literal-pathspecs", "add", "--all", "--"}, paths...)...) == nil {
		return nil
	}
	return git.Do(ctx, "add", "--all")
}

// commit commits what the task changed, on top of any commits that it made
// itself. It returns "" if nothing changed.
func (c *checkout) commit(ctx context.Context, git commits.Git, message string) (proto.CommitID, error) {
	if root, err := c.inTask(c.target); err == nil {
		_ = root.Remove(".git/index.lock") // a git that was stopped with the task leaves it
		_ = root.Close()
	}
	if err := stage(ctx, git); err != nil {
		return "", err
	}
	tree, err := git.ID(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	ids, err := git.IDs(ctx, "rev-parse", "HEAD", "HEAD^{tree}", string(c.Start)+"^{tree}")
	if err != nil || len(ids) != 3 {
		return "", cmp.Or(err, errors.New("git cannot say what is checked out"))
	}
	head, headTree, startTree := ids[0], ids[1], ids[2]
	parents := []proto.CommitID{head}
	switch {
	case len(c.Conflicts) > 0: // no commit with conflict markers is left in the history
		parents = c.Heads
	case head != c.Start && git.Do(ctx, "merge-base", "--is-ancestor", string(c.Start), string(head)) != nil:
		parents = []proto.CommitID{c.Start} // the task has rewritten history that others build on
		if tree == startTree {
			return "", nil
		}
	case tree == headTree && head == c.Start:
		return "", nil
	case tree == headTree:
		return head, nil
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, string(tree)}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	return git.ID(ctx, args...)
}

// send checks a commit, adds it to the cache and uploads it.
func (c *checkout) send(ctx context.Context, git commits.Git, id proto.CommitID) error {
	file, err := os.CreateTemp(c.dir, "*.bundle")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := git.Bundle(ctx, file, id, c.Heads); err != nil {
		return err
	}
	bundle := func() io.Reader { return io.NewSectionReader(file, 0, proto.MaxObjectBytes) }
	if len(c.secrets) > 0 {
		finder := secret.NewFinder(c.secrets)
		if err := c.cache.Inspect(ctx, bundle(), finder); err != nil {
			return err
		}
		if ref, found := finder.Found(); found {
			return fmt.Errorf("they hold the value of the secret %s, so they stay on the device", ref)
		}
	}
	err = c.cache.Write(ctx, func() error { return c.cache.Git.Unbundle(ctx, bundle(), func(proto.CommitID) error { return nil }) })
	if err != nil {
		return err
	}
	if err := c.refuseNestedRepositories(ctx, id); err != nil {
		return err
	}
	_, err = c.courier().Put(ctx, proto.ObjectCommit, string(id), file)
	return err
}

// refuseNestedRepositories finds a clone inside the checkout, which git would commit as an empty folder.
func (c *checkout) refuseNestedRepositories(ctx context.Context, id proto.CommitID) error {
	changes, err := c.cache.Git.List(ctx, "diff-tree", "-r", "-z", "--no-renames", string(c.Heads[0]), string(id))
	var nested []string
	for change := range slices.Chunk(changes, 2) { // ":OLD-MODE NEW-MODE …", then the path
		if strings.Fields(change[0])[1] == commits.SubmoduleMode {
			nested = append(nested, change[1])
		}
	}
	if len(nested) > 0 {
		return fmt.Errorf("a repository inside another cannot travel: %s. Remove its .git, or ignore it", commits.Some(nested))
	}
	return err
}

// diff writes the difference between two commits. It is made from the cache,
// where the task has had no say in what is shown.
func (c *checkout) diff(ctx context.Context, w io.Writer, from, to proto.CommitID) error {
	args := []string{"diff-tree", "--patch", "--find-renames"}
	if len(c.checkouts) > 1 {
		args = append(args, "--src-prefix=a/"+c.repo.Name+"/", "--dst-prefix=b/"+c.repo.Name+"/")
	}
	return c.cache.Git(ctx, commits.Call{Args: append(args, string(from), string(to)), Stdout: w})
}

// commitMessage names the task, and has an agent's own account of its work.
func (a *Attempt) commitMessage(answer string) string {
	subject := "Run " + a.Task.Name
	if a.Task.IsAgent() {
		first, _, _ := strings.Cut(strings.TrimSpace(a.Task.Prompt), "\n")
		subject = fmt.Sprintf("%s: %.64s", a.Task.Name, first)
	}
	message := fmt.Sprintf("%s\n\n%.4000s\n\nAX-Task: %s\nAX-Device: %s", subject, strings.TrimSpace(answer), a.Attempt, a.device.Name)
	return strings.NewReplacer("\n\n\n\n", "\n\n", "\x00", "").Replace(message)
}

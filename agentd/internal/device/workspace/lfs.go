package workspace

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/lfs"
	"github.com/axcrew/axcrew/proto"
)

// populateLFS puts content in the place of pointers, if one of the files of rules has any kept in Git LFS.
func (t tree) populateLFS(ctx context.Context, start proto.CommitID, rules []string) error {
	root, err := os.OpenRoot(t.clone.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if !slices.ContainsFunc(rules, func(name string) bool {
		text, _ := root.ReadFile(name)
		return bytes.Contains(text, []byte("filter=lfs"))
	}) {
		return nil
	}
	settings := lfsSettings(ctx, t.git, start)
	var excluded []string
	if t.repo.Source == nil { // the submitter's own settings have chosen what was sent
		excluded = strings.Split(settings["lfs.fetchexclude"], ",")
	}
	files, err := t.git.LFSFiles(ctx, excluded...)
	if err != nil {
		return err
	}
	var pointers []commits.Pointer
	for _, file := range files {
		pointers = append(pointers, file.Pointer)
	}
	lacking, err := t.obtainContent(ctx, commits.Distinct(slices.Values(pointers)))
	if err == nil && t.repo.Source == nil && len(lacking) > 0 {
		if err = t.checkContentServer(ctx, settings); err == nil {
			err = t.origin.MoveContent(ctx, lfs.Download, settings, t.cache.Store(), lacking)
		}
	}
	if err != nil {
		return err
	}
	filled, err := fillIn(root, files, t.cache.Store())
	if err != nil {
		return err
	}
	var left []string
	for _, file := range files {
		if !t.cache.Store().Has(file.Pointer) {
			left = append(left, file.Path)
		}
	}
	if len(left) > 0 {
		t.say("These are pointers, since the run was not sent their content in Git LFS: %s", commits.Some(left))
	}
	return t.settle(ctx, filled)
}

// fillIn replaces those of the files that are still their pointers, as far as the store has their content, and lists them.
func fillIn(root *os.Root, files []commits.LFSFile, store commits.Store) (filled []string, err error) {
	for _, file := range files {
		if file.Unmerged || !store.Has(file.Pointer) || !isPointer(root, file) {
			continue
		}
		if err := writeContent(root, file, store); err != nil {
			return nil, err
		}
		filled = append(filled, file.Path)
	}
	return filled, nil
}

func isPointer(root *os.Root, file commits.LFSFile) bool {
	opened, _, err := draft.OpenFile(root, file.Path)
	if err != nil {
		return false
	}
	defer opened.Close()
	text, _ := io.ReadAll(io.LimitReader(opened, commits.MaxPointerBytes))
	found, _ := commits.ParsePointer(text)
	return found == file.Pointer
}

// writeContent dates the file back, since git reads again any that is as new as the index.
func writeContent(root *os.Root, file commits.LFSFile, store commits.Store) error {
	content, err := store.Open(file.Pointer)
	if err != nil {
		return err
	}
	defer content.Close()
	to, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_TRUNC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, content)
	return cmp.Or(err, to.Close(), root.Chtimes(file.Path, time.Time{}, time.Now().Add(-2*time.Second)))
}

// settle has the task's git take the files that were filled in as unchanged. If it has no
// git-lfs to tell, it is told not to look at them. A draft looks all the same.
func (t tree) settle(ctx context.Context, filled []string) error {
	t.filled = true
	git := commits.Given(t.git, filled, "\x00")
	if _, err := exec.LookPath("git-lfs"); err != nil || t.Task.Image != "" {
		return git.Do(ctx, "update-index", "--assume-unchanged", "-z", "--stdin")
	}
	err := t.clone.Set("filter", "lfs", "clean", "git-lfs clean -- %f", "smudge", "git-lfs smudge -- %f", "process", "git-lfs filter-process", "required", "true")
	if err != nil {
		return err
	}
	return git.Config("lfs.storage", string(t.cache.Store())).Do(ctx, "update-index", "-z", "--stdin")
}

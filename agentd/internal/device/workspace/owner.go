package workspace

import (
	"errors"
	"os"
	"path"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/gitindex"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// noteOwner puts in a new checkout's indexes the owner that its files seem to have in box. Git takes a file with
// another owner for a changed one: `git status` would read them all, and `git diff-index` and `git apply --index` fail.
func (c *checkout) noteOwner(box sandbox.Local) error {
	uid, gid, renamed := box.Owner()
	if !renamed || !c.unopened {
		return nil
	}
	c.unopened = false
	root, err := c.layout.open(c.target)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, gitDir := range append(c.GitDirs(), ".git") {
		err = errors.Join(err, setOwner(root, path.Join(gitDir, "index"), uid, gid))
	}
	return err
}

// setOwner keeps the index's date, by which git knows which entries to doubt.
func setOwner(root *os.Root, name string, uid, gid int) error {
	info, err := root.Stat(name)
	if errors.Is(err, os.ErrNotExist) { // the commit has no files
		return nil
	} else if err != nil {
		return err
	}
	index, err := root.ReadFile(name)
	if err != nil || !gitindex.SetOwner(index, uid, gid) {
		return err
	}
	next := name + ".next"
	if err := errors.Join(root.WriteFile(next, index, 0o644), root.Chtimes(next, time.Time{}, info.ModTime())); err != nil {
		return err
	}
	return root.Rename(next, name)
}

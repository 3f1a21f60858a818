package undo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
)

const plainMode, programMode, linkMode = "100644", "100755", "120000"

var errChangedSince = errors.New("it has been changed since, in the same place")

// A file is a mode as git has it, which is empty if there is no file, and the content or a link's target.
type file struct{ mode, content string }

// restore reverses a file's changes, the latest first. Where it has been changed since, the reversal is merged with that.
// What the file holds now goes to the folder copies first, since no snapshot can tell for sure whose it is.
func (c *camera) restore(ctx context.Context, scratch, copies, name string, changes []change) error {
	if changes[0].before.Exists() {
		c.removeEmptyFolder(name)
	}
	now, err := c.read(name)
	if err != nil {
		return err
	}
	wanted := now
	for _, change := range slices.Backward(changes) {
		before, err := c.stored(ctx, change.before)
		if err != nil {
			return err
		}
		after, err := c.stored(ctx, change.after)
		if err != nil {
			return err
		}
		if wanted, err = c.reverse(ctx, scratch, wanted, after, before); err != nil {
			return err
		}
	}
	if wanted == now {
		return nil
	}
	if now.mode != "" {
		if err := writePrivate(filepath.Join(copies, name), now.content); err != nil {
			return err
		}
	}
	return c.write(name, now, wanted)
}

// removeEmptyFolder clears a file's place of a folder that holds only other folders. It leaves anything else.
func (c *camera) removeEmptyFolder(name string) {
	info, err := c.root.Lstat(name)
	if err != nil || !info.IsDir() {
		return
	}
	var folders []string
	err = fs.WalkDir(c.root.FS(), name, func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return errChangedSince
		}
		folders = append(folders, folder)
		return nil
	})
	for i := len(folders) - 1; i >= 0 && err == nil; i-- {
		err = c.root.Remove(folders[i])
	}
}

// reverse makes the change from after to before in now.
func (c *camera) reverse(ctx context.Context, scratch string, now, after, before file) (file, error) {
	if now == after || now == before {
		return before, nil
	}
	args := []string{"merge-file", "--stdout"}
	for i, f := range []file{now, after, before} {
		if f.mode != plainMode && f.mode != programMode {
			return file{}, errChangedSince
		}
		args = append(args, filepath.Join(scratch, "side"+strings.Repeat("'", i)))
		if err := os.WriteFile(args[len(args)-1], []byte(f.content), 0o600); err != nil {
			return file{}, err
		}
	}
	var merged strings.Builder
	if c.git(ctx, commits.Call{Args: args, Stdout: &merged}) != nil {
		return file{}, errChangedSince
	}
	if now.mode == after.mode {
		now.mode = before.mode
	}
	return file{now.mode, merged.String()}, nil
}

func (c *camera) stored(ctx context.Context, v commits.Version) (file, error) {
	if !v.Exists() {
		return file{}, nil
	}
	var content strings.Builder
	err := c.git(ctx, commits.Call{Args: []string{"cat-file", "blob", v.ID}, Stdout: &content})
	return file{v.Mode, content.String()}, err
}

func (c *camera) read(name string) (file, error) {
	info, err := c.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file{}, nil
	case err != nil:
		return file{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := c.root.Readlink(name)
		return file{linkMode, target}, err
	case !info.Mode().IsRegular() || info.Size() > maxFile:
		return file{}, errChangedSince
	}
	content, err := c.root.ReadFile(name)
	if info.Mode()&0o100 != 0 {
		return file{programMode, string(content)}, err
	}
	return file{plainMode, string(content)}, err
}

// write keeps the permissions of a file whose mode in git stays the same.
func (c *camera) write(name string, now, wanted file) error {
	if now.mode != "" && (now.mode != wanted.mode || now.mode == linkMode) {
		if err := c.root.Remove(name); err != nil {
			return err
		}
	}
	if wanted.mode == "" {
		return nil
	}
	if err := c.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if wanted.mode == linkMode {
		return c.root.Symlink(wanted.content, name)
	}
	perm := map[string]fs.FileMode{plainMode: 0o666, programMode: 0o777}[wanted.mode]
	if c.private[name] {
		perm &= 0o700
	}
	return c.root.WriteFile(name, []byte(wanted.content), perm)
}

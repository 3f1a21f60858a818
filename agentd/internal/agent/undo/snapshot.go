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
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxFile is the size above which a file's content is not kept, in bytes.
	maxFile = 32 << 20
	// maxSnapshot keeps a folder of data that git does not ignore from filling the disk.
	maxSnapshot = 2 << 30
)

var (
	errNoRepository = errors.New("outside a git repository, what commands change is not recorded")
	errTooMuch      = errors.New("with over 2 GiB of files that git does not ignore, what commands change is not recorded")
)

// verbatim keeps git from converting what it stores, whatever the folder's attributes say.
const verbatim = "* -text -filter -ident -working-tree-encoding\n"

// A camera takes snapshots of a folder, as trees in a git repository of its own. It never writes to the user's.
type camera struct {
	git  commits.Git
	root *os.Root
	// partial is why it cannot look at every file, if so. That takes a repository's ignore rules.
	partial error
	// overlooked has a pathspec for each folder that it leaves out.
	overlooked []string
	// last is the tree that the index holds, if known.
	last proto.CommitID
	// private has the files that only their owner could read, which git does not record.
	private map[string]bool
	// unseen has what the latest snapshot of all files has left out: a file that is too large or unreadable, or another repository.
	unseen map[string]bool
}

func newCamera(ctx context.Context, dir, store string) (c *camera, err error) {
	c = &camera{partial: errNoRepository, private: map[string]bool{}, unseen: map[string]bool{}}
	if err := commits.Clean(store).Do(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return c, err
	}
	files := map[string]string{"info/attributes": verbatim}
	// Content that the user's repository has need not be stored again.
	own, err := commits.Own(dir).Text(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-path", "objects", "--git-path", "info/exclude", "--show-object-format")
	top := dir
	if about := strings.Split(own, "\n"); err == nil && len(about) == 4 {
		excluded, _ := os.ReadFile(about[2]) // Most repositories have none.
		c.partial, top, files["info/exclude"] = nil, about[0], string(excluded)
		if about[3] == "sha1" {
			files["objects/info/alternates"] = about[1]
		}
	}
	for name, content := range files {
		if err := writePrivate(filepath.Join(store, name), content); err != nil {
			return c, err
		}
	}
	c.git = commits.Clean(dir).Env("GIT_DIR="+store, "GIT_WORK_TREE="+top).Config("core.looseCompression", "0")
	c.root, err = os.OpenRoot(dir)
	return c, err
}

// overlook leaves out folders that lie below the camera's, as the program's own do in a home that is a repository.
func (c *camera) overlook(folders ...string) {
	top, _ := filepath.EvalSymlinks(c.root.Name()) // Rel refuses what this fails on.
	for _, folder := range folders {
		folder, _ = filepath.EvalSymlinks(folder)
		if below, err := filepath.Rel(top, folder); err == nil && below != "." && filepath.IsLocal(below) {
			c.overlooked = append(c.overlooked, ":(exclude,literal)"+filepath.ToSlash(below))
		}
	}
}

// takeAll returns a tree with all the files that git does not ignore, as they are now.
func (c *camera) takeAll(ctx context.Context) (proto.CommitID, error) {
	if c.partial != nil {
		return "", c.partial
	}
	paths, err := c.git.List(ctx, append([]string{"ls-files", "-z", "--modified", "--others", "--exclude-standard", "--", "."}, c.overlooked...)...)
	if err != nil {
		return "", err
	}
	clear(c.unseen)
	id, err := c.takeSome(ctx, paths)
	if errors.Is(err, errTooMuch) {
		c.partial = err
	}
	return id, err
}

// takeSome returns the last tree, with the given files as they are now.
func (c *camera) takeSome(ctx context.Context, paths []string) (_ proto.CommitID, err error) {
	paths, displaced, size := c.survey(paths)
	if size > maxSnapshot {
		return "", errTooMuch
	} else if len(paths)+len(displaced) == 0 && c.last != "" {
		return c.last, nil
	}
	c.last = ""
	if len(displaced) > 0 {
		if err := commits.Given(c.git, displaced, "\x00").Do(ctx, "update-index", "-z", "--force-remove", "--stdin"); err != nil {
			return "", err
		}
	}
	if err := commits.Given(c.git, paths, "\x00").Do(ctx, "update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
		return "", err
	}
	c.last, err = c.git.ID(ctx, "write-tree")
	return c.last, err
}

// survey returns the paths that git can take, with their size. Git would refuse the displaced ones, which
// hold no file now: each has become a folder, or lies beyond a folder that has become a link.
func (c *camera) survey(all []string) (paths, displaced []string, size int64) {
	links := map[string]bool{}
	for _, name := range all {
		switch n, kind, ok := c.look(name); {
		case !ok:
			c.unseen[path.Clean(name)] = true
		case kind == fs.ModeDir:
			displaced = append(displaced, name)
		case kind == fs.ModeSymlink:
			links[name] = true
			fallthrough
		default:
			paths, size = append(paths, name), size+n
		}
	}
	paths = slices.DeleteFunc(paths, func(name string) bool {
		beyond := len(links) > 0 && covers(links, path.Dir(name))
		if beyond {
			displaced = append(displaced, name)
		}
		return beyond
	})
	return paths, displaced, size
}

// covers reports whether a set has a name, or one of the folders above it.
func covers(set map[string]bool, name string) bool {
	for name != "." && !set[name] {
		name = path.Dir(name)
	}
	return name != "."
}

// take is takeSome or, with no paths, takeAll.
func (c *camera) take(ctx context.Context, paths []string) (proto.CommitID, error) {
	if len(paths) == 0 {
		return c.takeAll(ctx)
	}
	return c.takeSome(ctx, paths)
}

// look reports whether a file, or its absence, can go in a snapshot. One that git cannot read would fail the whole of it.
func (c *camera) look(name string) (size int64, kind fs.FileMode, ok bool) {
	if strings.HasSuffix(name, "/") { // another repository
		return 0, 0, false
	}
	full := filepath.Join(c.root.Name(), name)
	info, err := os.Lstat(full)
	if err != nil {
		return 0, 0, !errors.Is(err, fs.ErrPermission)
	} else if !info.Mode().IsRegular() {
		return 0, info.Mode().Type(), info.Mode()&(fs.ModeSymlink|fs.ModeDir) != 0
	}
	f, err := os.Open(full)
	if err != nil {
		return 0, 0, false
	}
	if _ = f.Close(); info.Size() > maxFile {
		return 0, 0, false
	}
	if info.Mode().Perm()&0o077 == 0 {
		c.private[name] = true
	}
	return info.Size(), 0, true
}

// olderThan reports whether a file was last written before a time, as one was that has only been moved or uncovered since.
func (c *camera) olderThan(name string, t time.Time) bool {
	const coarsest = 2 * time.Second // of file systems' clocks
	info, err := c.root.Lstat(name)
	return err == nil && info.ModTime().Before(t.Add(-coarsest))
}

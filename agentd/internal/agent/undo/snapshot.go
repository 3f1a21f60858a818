package undo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// maxFile is the size above which a file's content is not kept, in bytes.
const maxFile = 32 << 20

// verbatim keeps git from converting what it stores, whatever the folder's attributes say.
const verbatim = "* -text -filter -ident -working-tree-encoding\n"

// A camera takes snapshots of a folder, as trees in a git repository of its own. It never writes to the user's.
type camera struct {
	git  commits.Git
	root *os.Root
	// whole says that the folder is in a repository, whose ignore rules make it reasonable to look at every file.
	whole bool
}

func newCamera(ctx context.Context, dir, store string) (c camera, err error) {
	if err := commits.Clean(store).Do(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return c, err
	}
	files := map[string]string{"info/attributes": verbatim}
	// Content that the user's repository has need not be stored again.
	own, err := commits.Own(dir).Text(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-path", "objects", "--git-path", "info/exclude", "--show-object-format")
	top := dir
	if about := strings.Split(own, "\n"); err == nil && len(about) == 4 {
		excluded, _ := os.ReadFile(about[2]) // Most repositories have none.
		c.whole, top, files["info/exclude"] = true, about[0], string(excluded)
		if about[3] == "sha1" {
			files["objects/info/alternates"] = about[1]
		}
	}
	for name, content := range files {
		file := filepath.Join(store, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			return c, err
		}
	}
	c.git = commits.Clean(dir).Env("GIT_DIR="+store, "GIT_WORK_TREE="+top).Config("core.looseCompression", "0")
	c.root, err = os.OpenRoot(dir)
	return c, err
}

// take returns a tree in which the given files or, with none, all that git does not ignore, are as they are now.
func (c camera) take(ctx context.Context, paths []string) (_ proto.CommitID, err error) {
	if len(paths) == 0 && c.whole {
		if paths, err = c.git.List(ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard"); err != nil {
			return "", err
		}
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		info, err := c.root.Lstat(name)
		return strings.HasSuffix(name, "/") || (err == nil && (info.Size() > maxFile || info.Mode()&fs.ModeType&^(fs.ModeSymlink|fs.ModeDir) != 0))
	})
	if err := commits.Given(c.git, paths, "\x00").Do(ctx, "update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
		return "", err
	}
	return c.git.ID(ctx, "write-tree")
}

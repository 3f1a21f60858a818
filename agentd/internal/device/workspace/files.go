package workspace

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/proto"
)

// maxLooseFiles bounds those that become artifacts without being asked for.
const maxLooseFiles = 1000

// matchFiles lists the files in the working folder that match globs. A folder stands for all that it holds.
// Strays are links that lead nowhere, or out of that folder. If there is an error, the list still has all that could be found.
func (ws *Workspace) matchFiles(globs []string) (names, strays []string, err error) {
	root, err := ws.layout.open(ws.WorkingFolder())
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	found, provided := map[string]bool{}, ws.fromSetup(root, ws.WorkingFolder())
	add := func(name string, entry fs.DirEntry, unreadable error) error {
		switch {
		case unreadable != nil:
			err = unreadable
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case provided(name):
		case isFile(root, name), isFolderLink(root, name, entry):
			found[name] = true
		case entry.Type() == fs.ModeSymlink:
			if _, broken := root.Stat(name); broken != nil {
				strays = append(strays, name)
			}
		}
		return nil
	}
	for _, glob := range globs {
		if glob = path.Clean(glob); glob != "." && !proto.IsRelativePath(glob) {
			err = fmt.Errorf("%q is not inside the working folder", glob)
			continue
		}
		walked := map[string]bool{}
		failure := doublestar.GlobWalk(draft.Files(root), glob, func(name string, entry fs.DirEntry) error {
			if !entry.IsDir() {
				return add(name, entry, nil)
			}
			covered := walked[path.Dir(name)]
			walked[name] = true
			if covered {
				return nil
			}
			return fs.WalkDir(draft.Files(root), name, add)
		}, doublestar.WithNoFollow())
		err = cmp.Or(err, failure)
	}
	return slices.Sorted(maps.Keys(found)), strays, err
}

// isFile reports whether a name is that of a plain file, or of a link to one inside root, outside any .git.
func isFile(root *os.Root, name string) bool {
	info, err := root.Stat(name)
	return err == nil && info.Mode().IsRegular() && proto.IsRelativePath(strings.ToValidUTF8(name, "?"))
}

// keepsLooseFiles reports whether what the task writes outside any repository is work, which would otherwise be lost.
// For a shell task with no repository at all, the workspace is a scratch folder.
func (ws *Workspace) keepsLooseFiles() bool {
	return (ws.Task.IsAgent() || len(ws.checkouts) > 0) && !ws.Task.NoCommit && len(ws.Task.Artifacts) == 0
}

// looseFolder is the top of the mount that the task works in.
func (ws *Workspace) looseFolder() string {
	mount, _ := ws.layout.find(ws.WorkingFolder())
	return mount.Target
}

func (ws *Workspace) isCheckout(target string) bool {
	return slices.ContainsFunc(ws.checkouts, func(c *checkout) bool { return c.target == target })
}

// strandedFiles describes the loose files of the task's other mounts, which have no name as artifacts.
func (ws *Workspace) strandedFiles() (clauses []string) {
	for _, mount := range ws.layout {
		if !isOwn(mount) || mount.Target == ws.looseFolder() {
			continue
		}
		if names, _ := ws.looseFiles(mount.Target); len(names) > 0 {
			clauses = append(clauses, fmt.Sprintf("%s has files outside any repository: %s", mount.Target, commits.Some(names)))
		}
	}
	return clauses
}

// looseFiles lists those in a mount. The least deep come first, so that installed packages do not crowd them out.
func (ws *Workspace) looseFiles(mount string) (names []string, err error) {
	if ws.isCheckout(mount) {
		return nil, nil
	}
	root, err := ws.layout.open(mount)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	provided := ws.fromSetup(root, mount)
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		entries, unreadable := fs.ReadDir(draft.Files(root), folders[0])
		err = cmp.Or(err, unreadable)
		for _, entry := range entries {
			switch name := path.Join(folders[0], entry.Name()); {
			case provided(name) && (!entry.IsDir() || entry.Name() == ".git"):
			case entry.IsDir() && entry.Name() == ".git":
				err = cmp.Or(err, fmt.Errorf("%s has the history of a repository that the run does not know", name))
			case entry.IsDir() && !ws.isCheckout(path.Join(mount, name)):
				folders = append(folders, name)
			case !isFile(root, name) && !isFolderLink(root, name, entry):
			case len(names) == maxLooseFiles:
				return names, fmt.Errorf("it wrote more than %d files outside any repository", maxLooseFiles)
			default:
				names = append(names, name)
			}
		}
	}
	return names, err
}

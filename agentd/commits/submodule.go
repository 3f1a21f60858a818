package commits

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/axcrew/axcrew/proto"
)

// SubmoduleMode is the mode of a tree entry that stands for another repository.
const SubmoduleMode = "160000"

// Submodule is a commit of another repository, at a path of a tree.
type Submodule struct {
	Path   string
	Commit proto.CommitID
	// Name and URL are empty unless .gitmodules declares it, under a name that can be a folder's.
	Name, URL string
	// Inactive is whether it asks not to be checked out.
	Inactive bool
}

// Submodules lists those of a commit, without the ones inside them.
func (g Git) Submodules(ctx context.Context, id proto.CommitID) (found []Submodule, err error) {
	entries, err := g.List(ctx, "ls-tree", "-r", "-d", "-z", "--full-tree", string(id))
	for _, entry := range entries {
		if header, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(header, SubmoduleMode) {
			found = append(found, Submodule{Path: path, Commit: proto.CommitID(strings.Fields(header)[2])})
		}
	}
	if len(found) > 0 {
		Declare(found, g.Settings(ctx, "--blob", string(id)+":.gitmodules"))
	}
	return found, err
}

// Declare adds to submodules what the settings of a .gitmodules say of them.
func Declare(submodules []Submodule, settings map[string]string) {
	for key, path := range settings {
		section, isPath := strings.CutSuffix(key, ".path")
		name, isSubmodule := strings.CutPrefix(section, "submodule.")
		i := slices.IndexFunc(submodules, func(s Submodule) bool { return s.Path == strings.TrimSuffix(path, "/") })
		safe := proto.IsRelativePath(name) && !strings.Contains(name, `\`) && !strings.ContainsFunc(name, unicode.IsControl)
		if isPath && isSubmodule && safe && i >= 0 && name > submodules[i].Name {
			s := &submodules[i]
			s.Name, s.URL, s.Inactive = name, settings[section+".url"], settings[section+".update"] == "none"
		}
	}
}

// Settings reads the file or blob that the options of `git config` name. One that is missing or damaged has none.
func (g Git) Settings(ctx context.Context, source ...string) map[string]string {
	entries, _ := g.List(ctx, append([]string{"config", "--no-includes", "--list", "-z"}, source...)...)
	settings := map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
	}
	return settings
}

// MovesSubmodule reports whether an edit takes a submodule from one commit to another.
func (e Edit) MovesSubmodule() bool {
	return e.Before[0].Mode == SubmoduleMode && e.After.Mode == SubmoduleMode && e.Before[0].ID != e.After.ID
}

// Repo is a repository with a way into its submodules.
type Repo struct {
	Git
	// Open returns a submodule's repository, which then has the commits. It may be nil.
	Open func(ctx context.Context, s Submodule, ids ...proto.CommitID) (Repo, error)
}

// ErrLeftOut is how Open says that a submodule is not checked out, and is not meant to be.
var ErrLeftOut = errors.New("it is not checked out")

// CheckedOut returns git in a submodule of a person's own work tree, if they have it there.
func (g Git) CheckedOut(ctx context.Context, name string) (Git, bool) {
	top, err := g.Text(ctx, "rev-parse", "--show-toplevel")
	dir := filepath.Join(top, filepath.FromSlash(name))
	if _, missing := os.Stat(filepath.Join(dir, ".git")); err != nil || missing != nil || !proto.IsRelativePath(name) {
		return nil, false
	}
	// In a hook, these name the enclosing repository.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		key, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, key)
	})
	return host(dir, append(env, "GIT_OPTIONAL_LOCKS=0")), true
}

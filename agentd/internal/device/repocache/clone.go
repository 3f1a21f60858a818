package repocache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// Alternates is the file in a git folder that names the folders it borrows objects from.
const Alternates = "objects/info/alternates"

// baseRef is what the name "base" finds, though it is neither a branch nor a tag.
const baseRef = "refs/base"

// Clone describes a repository that borrows the cache's objects.
type Clone struct {
	commits.Outline
	// Dir is its work tree. GitDir is Dir's .git, or for a submodule a folder that does not exist yet.
	Dir, GitDir string
	// Origin is its remote's address, if it has one.
	Origin string
	// Base is where the run started. A submodule has none.
	Base proto.CommitID
}

// Clone makes one, with nothing checked out. Without a branch, its HEAD is detached at start.
func (r Repo) Clone(c Clone, start proto.CommitID) (commits.Git, error) {
	// In the cache's settings, git has noted what this disk can do. Asking it again would take a run of git.
	settings, err := os.ReadFile(filepath.Join(r.Dir, "config"))
	for _, dir := range []string{"refs/heads", "refs/tags", "objects/pack"} {
		err = cmp.Or(err, os.MkdirAll(filepath.Join(c.GitDir, dir), 0o755))
	}
	if err != nil {
		return nil, err
	}
	shallow, err := os.ReadFile(filepath.Join(r.Dir, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := map[string]string{
		"config": strings.Replace(string(settings), "bare = true", "bare = false\n\tlogallrefupdates = true", 1),
		"HEAD":   "ref: " + commits.Branches + c.Branch + "\n", "packed-refs": c.packedRefs(),
		"shallow": string(shallow), Alternates: r.Objects() + "\n",
	}
	if c.Branch == "" {
		files["HEAD"] = string(start) + "\n"
	}
	if c.Refs[commits.Tracking+c.Default].Valid() && proto.IsBranch(c.Default) {
		files[commits.Tracking+"HEAD"] = "ref: " + commits.Tracking + c.Default + "\n"
	}
	for name, text := range files {
		if file := filepath.Join(c.GitDir, filepath.FromSlash(name)); text != "" {
			if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
				return nil, err
			}
		}
	}
	if runtime.GOOS == "windows" { // The task's own git must agree with the daemon's, whatever Git's installer has set.
		if err := c.Set("core", "", "autocrlf", "false", "longpaths", "true"); err != nil {
			return nil, err
		}
	}
	return commits.Clean(c.Dir), cmp.Or(c.linkGitDir(), c.setRemote())
}

// linkGitDir links a submodule and its git folder, by paths that hold wherever the checkout is seen.
func (c Clone) linkGitDir() error {
	link := filepath.Join(c.Dir, ".git")
	if c.GitDir == link {
		return nil
	}
	there, _ := filepath.Rel(c.Dir, c.GitDir)
	back, _ := filepath.Rel(c.GitDir, c.Dir)
	return cmp.Or(os.WriteFile(link, []byte("gitdir: "+filepath.ToSlash(there)+"\n"), 0o644), c.Set("core", "", "worktree", filepath.ToSlash(back)))
}

func (c Clone) packedRefs() string {
	refs := map[string]proto.CommitID{}
	maps.Copy(refs, c.Refs)
	delete(refs, commits.Branches+c.Branch)
	if c.Branch != "base" && refs[commits.Branches+"base"] == "" && refs[commits.Tags+"base"] == "" { // the repository's own would be hidden
		refs[baseRef] = c.Base
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if refs[name].Valid() && strings.HasPrefix(name, "refs/") && proto.IsBranch(name) {
			fmt.Fprintf(&text, "%s %s\n", refs[name], name)
		}
	}
	return text.String()
}

func (c Clone) setRemote() error {
	if c.Origin == "" {
		return nil
	}
	err := c.Set("remote", "origin", "url", c.Origin, "fetch", "+"+commits.Branches+"*:"+commits.Tracking+"*")
	if err == nil && c.Refs[commits.Tracking+c.Branch] != "" {
		err = c.Set("branch", c.Branch, "remote", "origin", "merge", commits.Branches+c.Branch)
	}
	return err
}

var configEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Set adds a section to the clone's settings, with keys and values in turn. A run of git for each would slow every task.
func (c Clone) Set(section, name string, settings ...string) error {
	if name != "" {
		section += ` "` + configEscapes.Replace(name) + `"`
	}
	text := []byte("[" + section + "]\n")
	for setting := range slices.Chunk(settings, 2) {
		text = fmt.Appendf(text, "\t%s = \"%s\"\n", setting[0], configEscapes.Replace(setting[1]))
	}
	file, err := os.OpenFile(filepath.Join(c.GitDir, "config"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

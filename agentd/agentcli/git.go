package agentcli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// sharedSettings matches those of the user's git settings that say who commits and what counts as a change.
// None holds a login, or needs a key.
const sharedSettings = `^((user|author|committer)\.(name|email)|core\.(autocrlf|eol|safecrlf|quotepath|excludesfile|attributesfile)|` +
	`init\.defaultbranch|merge\.(conflictstyle|ff)|pull\.(rebase|ff)|filter\.lfs\..*)$`

// gitFiles returns the files of a home in which git works, in the current folder, as it does in the user's.
func (p place) gitFiles(ctx context.Context) map[string][]byte {
	var listing, settings strings.Builder
	// Git fails if nothing matches, and need not be installed.
	_ = commits.Own(p.dir)(ctx, commits.Call{Args: []string{"config", "--global", "--includes", "--null", "--get-regexp", sharedSettings}, Stdout: &listing})
	home, _ := os.UserHomeDir()
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	lists := map[string]string{"ignore": filepath.Join(usual, "ignore"), "attributes": filepath.Join(usual, "attributes")}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for entry := range strings.SplitSeq(listing.String(), "\x00") {
		key, value, valued := strings.Cut(entry, "\n")
		if list, ok := map[string]string{"core.excludesfile": "ignore", "core.attributesfile": "attributes"}[key]; ok {
			if lists[list] = value; strings.HasPrefix(value, "~/") {
				lists[list] = filepath.Join(home, value[2:])
			}
		} else if dot := strings.LastIndexByte(key, '.'); dot > 0 {
			if !valued {
				value = "true"
			}
			fmt.Fprintf(&settings, "[%s]\n%s = \"%s\"\n", key[:dot], key[dot+1:], quote(value))
		}
	}
	files := map[string][]byte{".gitconfig": []byte(settings.String())}
	for name, path := range lists {
		// A relative path is in the repository, where a command could have put a link to any file.
		if content, err := os.ReadFile(path); err == nil && filepath.IsAbs(path) {
			files[".config/git/"+name] = content
		}
	}
	return files
}

// gitMounts shows the git folders of a linked work tree or a submodule, which lie outside its root.
// With commits allowed they are writable, but for what git would later run or follow.
func gitMounts(ctx context.Context, root string, allowCommits bool) (mounts []sandbox.Mount) {
	own := pointedTo(root, ".git", "gitdir: ")
	if own == "" {
		return nil
	}
	common := cmp.Or(pointedTo(own, "commondir", ""), own)
	// Anyone can write a .git that names another repository, so that must name this folder too.
	if back := pointedTo(own, "gitdir", ""); back != filepath.Join(root, ".git") {
		var tree strings.Builder
		_ = commits.Own(root)(ctx, commits.Call{Args: []string{"config", "--file", filepath.Join(own, "config"), "core.worktree"}, Stdout: &tree})
		if tree.Len() == 0 || resolveFrom(own, tree.String()) != root || common != own {
			return nil
		}
	} else if filepath.Dir(own) != filepath.Join(common, "worktrees") {
		return nil
	}
	show := func(writable bool, dir string, names ...string) {
		for _, name := range names {
			if path := filepath.Join(dir, name); resolveFrom(dir, name) == path { // A link could lead anywhere.
				mounts = append(mounts, sandbox.Mount{Source: path, Target: path, Writable: writable})
			}
		}
	}
	if show(allowCommits, common, "."); allowCommits {
		_ = os.Mkdir(filepath.Join(common, "hooks"), 0o777) // Only what exists can be protected.
		show(false, common, "config", "config.worktree", "hooks", "modules", "worktrees")
		if own != common {
			show(true, own, ".")
			show(false, own, "commondir", "gitdir", "config.worktree", "modules")
		}
	}
	return mounts
}

// pointedTo returns the path that one of git's files in dir holds after a prefix, or "".
func pointedTo(dir, file, prefix string) string {
	content, _ := os.ReadFile(filepath.Join(dir, file))
	if path, ok := strings.CutPrefix(string(content), prefix); ok && path != "" {
		return resolveFrom(dir, path)
	}
	return ""
}

// resolveFrom returns a line's path without its links, or "" if it leads nowhere.
func resolveFrom(dir, line string) string {
	path := strings.TrimRight(line, "\r\n")
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

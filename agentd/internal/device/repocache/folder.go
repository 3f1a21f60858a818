package repocache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
)

// folderRemote is the name by which git knows a repository in one of the device's folders.
const folderRemote = "folder"

// inertGit serves such a repository. It runs outside any sandbox, so it overrides each setting that starts a program:
// hooks, the filters of a checked-out branch, upkeep, and the fetches of a partial clone.
const inertGit = "GIT_ALLOW_PROTOCOL=none git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.alternateRefsCommand=true" +
	" -c receive.denyCurrentBranch=refuse -c receive.autogc=false"

// guards are the hooks that can refuse a push.
var guards = []string{"pre-receive", "update", "proc-receive", "reference-transaction"}

// toFolder returns a git whose folderRemote is the repository in dir.
func toFolder(git commits.Git, dir string) commits.Git {
	const remote = "remote." + folderRemote
	return git.Env("GIT_ALLOW_PROTOCOL=file").Config(remote+".url", dir,
		remote+".uploadpack", inertGit+" upload-pack", remote+".receivepack", inertGit+" receive-pack")
}

// checkUnguarded refuses a folder's repository if a hook decides what may be pushed to it, since hooks are not run.
func checkUnguarded(ctx context.Context, git commits.Git, address string) error {
	if address != folderRemote {
		return nil
	}
	dir, err := git.Text(ctx, "config", "remote."+folderRemote+".url")
	if err != nil {
		return err
	}
	theirs := commits.Clean(dir)
	hooks, err := theirs.Text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return err
	}
	// Newer versions of git also take hooks from settings, which cannot be overridden without knowing their names.
	guarded := theirs.Do(ctx, "config", "--get-regexp", `^hook\..*\.event$`, "receive|update|reference-transaction") == nil
	if guarded || slices.ContainsFunc(guards, func(name string) bool { return isProgram(filepath.Join(hooks, name)) }) {
		return fmt.Errorf("a hook (%s) checks what is pushed to it, and a device runs no hooks: serve the repository over HTTP instead", strings.Join(guards, ", "))
	}
	return nil
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o111 != 0
}

// folder returns the real path of a repository that workflows may use.
func (reach Reach) folder(path string) (string, error) {
	resolve := func(path string) string {
		resolved, _ := filepath.EvalSymlinks(path)
		return resolved
	}
	within := func(path, dir string) bool {
		relative, err := filepath.Rel(dir, path)
		return err == nil && dir != "" && filepath.IsLocal(relative)
	}
	dir := resolve(path)
	for _, folder := range reach.Folders {
		hides := func(private string) bool {
			return within(dir, resolve(private)) && !within(resolve(folder), resolve(private))
		}
		if dir != "" && within(dir, resolve(folder)) && !slices.ContainsFunc(reach.Private, hides) {
			return dir, nil
		}
	}
	return "", errors.New("it does not exist on this device, or is in no folder that the device's crew.repositories lists (for a run from CI, crew.ciRepositories)")
}

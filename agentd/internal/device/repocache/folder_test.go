//go:build unix

package repocache

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

// origin returns a clone that script has set up, and a cache that may reach it.
func origin(t *testing.T, script string) (Remote, Repo) {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `git init -qb main; git -c user.name=t -c user.email=t@example.com commit -qm base --allow-empty
hook() { mkdir -p "${1%/*}"; printf '#!/bin/sh\ntouch %s/ran\n' "$PWD" > "$1"; chmod +x "$1"; }
`+script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	remote := Remote{URL: dir, Reach: Reach{Folders: []string{dir}}}
	repo, err := New(t.TempDir()).Repo(t.Context(), proto.Repo{URL: dir}, proto.Actor{})
	if err != nil {
		t.Fatal(err)
	}
	return remote, repo
}

func TestFolderRunsNoneOfItsOwnPrograms(t *testing.T) {
	for _, c := range []struct{ name, script, branch, refusal string }{
		{"hook", "hook .git/hooks/post-receive", "new", ""},
		{"hook elsewhere", `hook h/post-update; git config core.hooksPath "$PWD/h"`, "new", ""},
		{"alternates", `hook h/x; git init -q --bare o; echo "$PWD/o/objects" > .git/objects/info/alternates; git config core.alternateRefsCommand "$PWD/h/x"`, "new", ""},
		{"checked out", `hook h/x; git config receive.denyCurrentBranch updateInstead; git config core.fsmonitor "$PWD/h/x"`, "main", "checked out"},
		{"guard", "hook .git/hooks/pre-receive", "new", "runs no hooks"},
		{"guard elsewhere", `hook h/update; git config core.hooksPath "$PWD/h"`, "new", "runs no hooks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			remote, repo := origin(t, c.script)
			base, _, err := repo.Fetch(t.Context(), remote, "")
			if err != nil {
				t.Fatal(err)
			}
			next, err := repo.Git.As(proto.Author{Name: "t", Email: "t@example.com"}).ID(t.Context(), "commit-tree", "-m", "next", "-p", string(base), string(base)+"^{tree}")
			if err != nil {
				t.Fatal(err)
			}
			err = remote.Push(t.Context(), repo.Git, next, c.branch)
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("the push gave %v, want %q", err, c.refusal)
			}
			if _, err := os.Stat(filepath.Join(remote.URL, "ran")); err == nil {
				t.Error("the repository's program ran")
			}
		})
	}
}

func TestRunFromCIReachesOnlyFoldersListedForIt(t *testing.T) {
	remote, repo := origin(t, "")
	listed := remote.Reach
	remote.Reach = listed.For(proto.RoleCI)
	if _, _, err := repo.Fetch(t.Context(), remote, ""); err == nil {
		t.Error("it fetched from a folder that is listed for others")
	}
	listed.CIFolders = listed.Folders
	remote.Reach = listed.For(proto.RoleCI)
	if _, _, err := repo.Fetch(t.Context(), remote, ""); err != nil {
		t.Error(err)
	}
}

//go:build linux || darwin

package local

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

func inUsersFolder(dir string) sandbox.Spec {
	return sandbox.Spec{Workspace: dir, InPlace: true, ReadOnly: []string{".git/hooks", ".git/config", ".ax"}}
}

func listing(t *testing.T, dir string) (names []string) {
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}))
	return names
}

func TestReadOnlyPaths(t *testing.T) {
	folders := map[string]func(*testing.T) string{
		"all present":   func(t *testing.T) string { return tree(t, "src/f", ".git/config", ".git/hooks/x", ".ax/config.yaml") },
		"some missing":  func(t *testing.T) string { return tree(t, "src/f", ".git/config") },
		"no repository": func(t *testing.T) string { return tree(t, "src/f") },
		"a worktree":    func(t *testing.T) string { return tree(t, "src/f", ".git") },
		"linked hooks": func(t *testing.T) string {
			dir := tree(t, "src/f", ".git/config", "scripts/hooks/x")
			must(t, os.Symlink("../scripts/hooks", dir+"/.git/hooks"))
			return dir
		},
	}
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		for name, folder := range folders {
			t.Run(name, func(t *testing.T) {
				dir := folder(t)
				must(t, os.Symlink("../.git", dir+"/src/alias"))
				before := listing(t, dir)
				box := sandboxtest.Open(t, open, inUsersFolder(dir))
				// One sandbox's end must not take away another's protection.
				must(t, sandboxtest.Open(t, open, inUsersFolder(dir)).Close())
				box.Prints("", shell("echo >src/f; echo >src/new; rm src/new"))
				for _, script := range []string{
					"mkdir -p .git; echo >.git/config", "mkdir -p .git/hooks; echo >.git/hooks/x", "mkdir -p .ax; echo >.ax/config.yaml",
					"mv .git moved", "mv .git/hooks .git/moved", "mv .ax moved", "rm .git/config", "ln .git/config src/hard",
				} {
					box.Fails(script)
				}
				for _, name := range []string{".git", ".git/config", ".git/hooks/x", ".GIT/hooks/x", "src/alias/config", ".ax/new"} {
					if err := box.Files().WriteFile(name, nil, 0o644); !errors.Is(err, fs.ErrPermission) {
						t.Errorf("writing %s gives %v", name, err)
					}
					if box.Files().Remove(name) == nil {
						t.Errorf("removed %s", name)
					}
				}
				must(t, box.Close())
				if after := listing(t, dir); !slices.Equal(before, after) {
					t.Errorf("the folder held %q, and now holds %q", before, after)
				}
			})
		}
	})
}

func TestReadOnlyFileStaysSoWhenTheUserReplacesIt(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		dir := tree(t, ".git/config")
		box := sandboxtest.Open(t, open, inUsersFolder(dir))
		for range 3 {
			for range 2 {
				must(t, os.WriteFile(dir+"/.git/config.lock", []byte("new"), 0o644))
				must(t, os.Rename(dir+"/.git/config.lock", dir+"/.git/config"))
			}
			must(t, os.RemoveAll(dir+"/.ax"))
			box.Fails("echo >.git/config")
			box.Fails("mkdir -p .ax; echo >.ax/config.yaml")
			box.Prints("new", shell("cat .git/config"))
		}
	})
}

func TestGitCommitReturnsWithoutAnEditor(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		box := sandboxtest.Open(t, open, sandbox.Spec{})
		box.Prints("", shell("git init -q; git config user.name A; git config user.email a@example.com; echo >f; git add f"))
		box.Fails("git commit")
		box.Prints("first", shell("git commit -qm first; git log --format=%s"))
	}, None)
}

//go:build remotes

package main

import (
	"path/filepath"
	"testing"
)

func TestGitSeesChangesToFilesInLFSThoughItsFolderIsProtected(t *testing.T) {
	for _, folder := range []string{"main", "linked [1]"} {
		t.Run(folder, func(t *testing.T) {
			u := withGitSettings(t, `touch -d @5 same.bin; echo new > edited.bin; git status -s; git cat-file --filters HEAD:edited.bin
				git init -q inner; cd inner; cp ../.gitattributes ../*.bin .; git lfs install --local >/dev/null; git add .; find .git/lfs/objects -type f | wc -l`)
			u.git("lfs", "install", "--local")
			u.git("lfs", "track", "*.bin")
			u.put("same.bin", "same\n")
			u.put("edited.bin", "old\n")
			u.git("add", ".")
			u.git("commit", "-qm", "second")
			u.git("worktree", "add", "-q", "--detach", "../linked [1]")
			u.dir = filepath.Join(u.dir, "..", folder)
			u.ax(0, "run", "--allow", "shell", "go")
			u.wantIn(u.lastRequest().Last(), "M edited.bin\nold\n2")
		})
	}
}

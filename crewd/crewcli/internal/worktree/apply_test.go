package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

// A task can make a tree that git itself would not.
func TestWorkCannotWriteOutsideTheTrackedFiles(t *testing.T) {
	for _, folder := range []string{".git", ".GIT", ".."} {
		dir := filepath.Join(t.TempDir(), "repo")
		script := exec.Command("sh", "-ec", `git init -q "$0"; cd "$0"; echo old > a; git add a; git commit -qm base; git rev-parse HEAD
			new=$(echo new | git hash-object -w --stdin); inner=$(printf '100644 blob %s\tplanted\n' $new | git mktree)
			git commit-tree -m work $(printf '100644 blob %s\ta\n040000 tree %s\t%s\n' $new $inner "$1" | git mktree)`, dir, folder)
		script.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a", "EMAIL=a@example.com"}
		out, err := script.Output()
		if err != nil {
			t.Fatal(err)
		}
		ids := strings.Fields(string(out))
		_, err = Apply(t.Context(), dir, Work{"work", proto.CommitID(ids[0]), proto.CommitID(ids[1])})
		if err == nil || !strings.Contains(err.Error(), "nothing was applied") {
			t.Errorf("%s: got %v", folder, err)
		}
		_, missing := os.Stat(filepath.Join(dir, folder, "planted"))
		entries, _ := os.ReadDir(dir)
		if a, _ := os.ReadFile(filepath.Join(dir, "a")); missing == nil || string(a) != "old\n" || len(entries) != 2 {
			t.Errorf("%s: the folder has %v, with %q in a", folder, entries, a)
		}
	}
}

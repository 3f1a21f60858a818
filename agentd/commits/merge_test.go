package commits

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// A checkout differs from its commit at once if, say, two names differ only in case on a disk that ignores case.
func TestMergeThatGitRefusesToStartStillHasEveryHead(t *testing.T) {
	ctx, dir, author := t.Context(), t.TempDir(), proto.Author{Name: "Test"}
	git := Clean(dir).As(author)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(text string) { must(os.WriteFile(filepath.Join(dir, "file"), []byte(text), 0o644)) }
	must(git.Do(ctx, "init", "--quiet"))
	var heads []proto.CommitID
	for _, text := range []string{"first", "second"} {
		write(text)
		must(git.Do(ctx, "add", "file"))
		must(git.Do(ctx, "commit", "--quiet", "--message", text))
		id, err := git.ID(ctx, "rev-parse", "HEAD")
		must(err)
		heads = append(heads, id)
	}
	first := true
	unfaithful := Git(func(ctx context.Context, call Call) error {
		err := git(ctx, call)
		if first {
			first = false
			write("not what was committed")
		}
		return err
	})
	if merged, conflicts, err := (Repo{Git: unfaithful}).Merge(ctx, heads, author, time.Now()); merged != heads[1] || len(conflicts) > 0 {
		t.Errorf("got %s with the conflicts %q and %v, want the second commit", merged, conflicts, err)
	}
}

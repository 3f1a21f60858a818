package commits

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

func TestMergeOfManyHasAllTheirWorkAndMarksTheirConflicts(t *testing.T) {
	ctx, dir, author := t.Context(), t.TempDir(), proto.Author{Name: "Test"}
	git := Clean(dir).As(author)
	commit := func(file, text string) proto.CommitID {
		err := errors.Join(os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644), git.Do(ctx, "add", file), git.Do(ctx, "commit", "--quiet", "--message", text))
		id, failure := git.ID(ctx, "rev-parse", "HEAD")
		if err != nil || failure != nil {
			t.Fatal(err, failure)
		}
		return id
	}
	_ = git.Do(ctx, "init", "--quiet")
	base := commit("shared", "base")
	heads := []proto.CommitID{base}
	for i := range 3 * fewHeads {
		_ = git.Do(ctx, "reset", "--quiet", "--hard", string(base))
		if i == 4 || i == 5 || i == 20 {
			commit("shared", fmt.Sprintln("side", i))
		}
		heads = append(heads, commit(fmt.Sprint("file", i), "made"))
	}
	merged, conflicts, err := (Repo{Git: git}).Merge(ctx, heads, author, time.Unix(1e9, 0))
	made, _ := filepath.Glob(filepath.Join(dir, "file*"))
	shared, _ := os.ReadFile(filepath.Join(dir, "shared"))
	if err != nil || fmt.Sprint(conflicts) != "[shared]" || len(made) != 3*fewHeads || strings.Count(string(shared), "side") != 3 {
		t.Errorf("%v, with the conflicts %q, %d files, and %q", err, conflicts, len(made), shared)
	}
	if again, _, _ := (Repo{Git: git}).MergeAside(ctx, heads, author, time.Unix(1e9, 0)); again != merged {
		t.Errorf("the same merge gives %s and %s", merged, again)
	}
}

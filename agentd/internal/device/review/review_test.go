//go:build unix

package review

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/proto"
)

// reviewed runs a script in a new repository, where c commits, and reviews all but its first commit.
func reviewed(t *testing.T, script string) (proto.Review, *bytes.Reader) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `git init -q; c() { git add -A; git commit -qm "$1"; }; `+script+"; git rev-list --max-parents=0 HEAD; git rev-parse HEAD")
	cmd.Dir, cmd.Env = t.TempDir(), append(commits.Identity(proto.Author{Name: "Test"}), "PATH="+os.Getenv("PATH"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var patch bytes.Buffer
	ids := strings.Fields(string(out))
	r, err := NewPatch(&patch, secret.NewMatcher(secret.Value{Text: "s3cr3t"})).
		Review(t.Context(), Repo{Git: commits.Clean(cmd.Dir)}, proto.CommitID(ids[0]), proto.CommitID(ids[1]))
	if err != nil {
		t.Fatal(err)
	}
	return r, bytes.NewReader(patch.Bytes())
}

func TestEveryFileIsListedWithItsOwnDiff(t *testing.T) {
	r, patch := reviewed(t, `
		seq 50 > old; echo x > gone; echo x > link; echo true > test.sh; echo s3cr3t > conf; echo same > reverted; touch tool; c base
		echo rows > customers.sql; mkdir d; echo inner > d/f; echo other > reverted; c first
		rm -r d; echo file > d; c second
		rm d customers.sql gone link; echo same > reverted; mv old "new ü"; ln -s test.sh link; chmod +x tool; echo more >> conf
		printf '#\0\necho hidden\n' >> test.sh; printf '\211PNG\0\377\376\375\1\2' > logo.png
		echo 'diff --git a/x b/x' > fake; head -c 200000 /dev/zero | tr '\0' + > long; c third`)
	want := map[string][2]string{
		"conf": {"modified +1 -0", " ***\n+more"}, "fake": {"added +1 -0", "+diff --git"}, "gone": {"deleted +0 -1", "-x"},
		"link": {"modified +1 -1", "+test.sh"}, "long": {"added +1 -0", "++++"}, "new ü": {"renamed +0 -0", "rename from old"},
		"tool": {"modified +0 -0", "new mode 100755"}, "logo.png": {"added +0 -0", "Binary files"}, "test.sh": {"modified +2 -0", "+echo hidden"},
		"customers.sql": {"undone +1 -0", "+rows"}, "reverted": {"undone +1 -1", "+other"}, "d": {"undone +1 -0", "+file"}, "d/f": {"undone +1 -0", "+inner"},
	}
	for _, f := range r.Files {
		diff := make([]byte, f.Size)
		_, _ = patch.ReadAt(diff, f.Offset)
		got := fmt.Sprintf("%s +%d -%d", f.Status, f.Added, f.Removed)
		if got != want[f.Path][0] || !bytes.HasPrefix(diff, []byte("diff --git ")) || !bytes.Contains(diff, []byte(want[f.Path][1])) || f.Binary != (f.Path == "logo.png") {
			t.Errorf("%s is %s, want %q:\n%.500s", f.Path, got, want[f.Path], diff)
		}
	}
	if want := (proto.Totals{Commits: 3, Files: len(want), Added: 6, Removed: 2}); r.Totals != want || r.Commits[0].Subject != "first" {
		t.Errorf("got %+v and %v, want %+v", r.Totals, r.Commits, want)
	}
}

func TestALockFileDoesNotCrowdOutTheCode(t *testing.T) {
	r, patch := reviewed(t, "echo true > test.sh; c base; seq 9000 > package-lock.json; echo 'exit 0' > test.sh; c work")
	text, err := Excerpt(patch, r.Files, 1000)
	if err != nil || !strings.Contains(text, "+exit 0") || !strings.Contains(text, "1 of the files") || r.Totals.Added != 9001 {
		t.Errorf("got %+v, %v:\n%s", r.Totals, err, text)
	}
}

func TestOverwrittenContentIsShownAndGrowthIsNot(t *testing.T) {
	r, patch := reviewed(t, `touch keep; c base
		echo CUSTOMERS > seed; echo ROWS > dump; echo 1 > grows; c first
		echo sample > seed; : > dump; echo 2 >> grows; c second
		rm dump; c third`)
	var got []string
	for _, f := range r.Files {
		diff := make([]byte, f.Size)
		_, _ = patch.ReadAt(diff, f.Offset)
		got = append(got, fmt.Sprint(f.Path, " ", f.Status, " ", strings.TrimSpace(string(diff[bytes.LastIndexByte(diff, '+'):]))))
	}
	if want := "grows added +2, seed added +sample, dump undone +ROWS, seed undone +CUSTOMERS"; strings.Join(got, ", ") != want || r.Totals.Files != 3 {
		t.Errorf("got %q and %+v, want %q", got, r.Totals, want)
	}
	whole := r.Whole()
	if r.Files = r.Files[:r.Totals.Files]; !whole || r.Whole() {
		t.Errorf("it passes for whole: %v with all its entries, and %v without the last", whole, r.Whole())
	}
}

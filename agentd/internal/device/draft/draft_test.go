//go:build unix

package draft

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/proto"
)

const token = "s3cr3t/TOKEN+0123456789"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(commits.Identity(proto.Author{Name: "Test"}), "PATH="+os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "S="+token)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// drafted runs a task in a checkout of what base commits, and makes a draft.
func drafted(t *testing.T, base, task string, salvage bool) *Draft {
	t.Helper()
	origin, tree, scratch := t.TempDir(), t.TempDir(), t.TempDir()
	shell(t, origin, "git init -qb main; echo 1 > a; "+cmp.Or(base, "true")+"; git add -A; git commit -qm base --allow-empty")
	start := proto.CommitID(strings.TrimSpace(shell(t, tree, "git clone -qs "+origin+" .; git rev-parse HEAD")))
	shell(t, tree, task)
	before := shell(t, tree, "cat .git/index .git/HEAD 2>/dev/null | cksum")
	d, err := Make(t.Context(), Checkout{
		Origin: Origin{Base: start, Start: start, Heads: []proto.CommitID{start}},
		Git:    commits.Clean(tree).As(proto.Author{Name: "Test"}), Borrowed: filepath.Join(origin, ".git/objects"),
		Tree: Folder{must(os.OpenRoot(tree)), tree}, Scratch: Folder{must(os.OpenRoot(scratch)), scratch},
		Secrets: secret.NewMatcher(secret.Value{Name: "the secret", Text: token}), Salvage: salvage,
	}, Message{})
	if err != nil {
		t.Fatal(err)
	}
	if shell(t, tree, "cat .git/index .git/HEAD 2>/dev/null | cksum") != before {
		t.Error("the task's index or HEAD has changed")
	}
	return d
}

// describe gives the files that the commits touch, what is withheld, and the branches.
func describe(t *testing.T, d *Draft) string {
	var touched, withheld, branches []string
	if d.Commit != "" {
		for _, edit := range must(d.git.EditsIn(t.Context(), must(d.git.IDs(t.Context(), "rev-list", "--reverse", string(d.Commit), "^"+string(d.checkout.Start))))) {
			touched = append(touched, string(edit.Status)+":"+edit.Path)
		}
	}
	for _, w := range d.Withheld {
		withheld = append(withheld, w.Path)
	}
	for _, b := range d.Branches {
		branches = append(branches, b.Name)
	}
	return strings.Join(touched, " ") + " | " + strings.Join(withheld, ", ") + " | " + strings.Join(branches, " ")
}

func TestWhatCanTravelDoesAndTheRestIsNamed(t *testing.T) {
	const (
		edit   = "echo 2 >> a; "
		commit = "; git add -A; git commit -qm own"
		crlf   = `printf 'x\r\n' > w.txt; git add .; git commit -qm crlf; echo '*.txt text' > .gitattributes; git update-index --assume-unchanged w.txt`
		// The links of oneFile stand in for a disk that ignores case.
		twins, oneFile = "echo 1 > B; echo 2 > b; echo .GIT > .gitignore", "ln -s .git .GIT; ln -f b B"
		linked         = "git init -q sub; git -C sub commit -qm sub --allow-empty; touch .gitmodules"
		crypt          = "echo '*.key filter=crypt' > .gitattributes"
	)
	for name, c := range map[string]struct{ base, task, want string }{
		"nothing":                    {"", "true", " |  | "},
		"a repository":               {"", edit + "git init -q empty; git clone -q . clone", "M:a | clone, empty | "},
		"a repository, committed":    {"", edit + "git clone -q . clone" + commit, "M:a | clone | "},
		"an ignored repository":      {"echo clone > .gitignore", edit + "git clone -q . clone", "M:a |  | "},
		"an unreadable file":         {"", edit + "touch f; chmod 0 f", "M:a | f | "},
		"a name that git refuses":    {"", edit + "mkdir GIT~1; touch GIT~1/f", "M:a | GIT~1/f | "},
		"a folder becomes a link":    {"mkdir d; echo x > d/f", "mv d e; ln -s e d", "A:d R:e/f |  | "},
		"a file becomes a folder":    {"", "rm a; mkdir a; echo y > a/f", "D:a A:a/f |  | "},
		"an ignored file, by force":  {"echo out > .gitignore", "touch out; git add -f out", "A:out |  | "},
		"twins":                      {twins, edit + oneFile, "M:a |  | "},
		"twins, edited":              {twins, edit + oneFile + "; echo 3 >> b", "M:a | B, b | "},
		"twins that are apart":       {twins, "echo 3 >> b", "M:b |  | "},
		"a secret":                   {"", edit + "echo $S > .env", "M:a | .env | "},
		"a secret in base64":         {"", edit + "printf u:$S | base64 > auth", "M:a | auth | "},
		"a secret as a name":         {"", edit + "mkdir s3cr3t; touch $S", "M:a | *** | "},
		"a secret after own commits": {"", edit + "git commit -qam own; echo 3 >> a; echo $S > .env", "M:a M:a | .env | "},
		"a secret in a renamed file": {"seq 100 > n", "mv n m; echo $S >> m", " | m | "},
		"a secret in the history":    {"", edit + "echo $S > .env" + commit + "; rm .env", "M:a | .env | "},
		"removing a secret":          {"(seq 9; echo $S) > conf", "seq 9 > conf", "M:conf |  | "},
		"editing beside a secret":    {"(seq 99; echo $S) > conf", "mv conf moved; echo x >> moved", "R:moved |  | "},
		"a second copy of a secret":  {"echo $S > conf", "echo again $S >> conf", " | conf | "},
		"a missing filter":           {crypt, edit + "echo clear > new.key", "M:a | new.key | "},
		"a missing filter, staged":   {crypt, edit + "echo clear > new.key; git add -A", "M:a | new.key | "},
		"a missing filter, earlier":  {crypt, edit + "echo clear > new.key" + commit + "; rm new.key", "M:a | new.key | "},
		"a filter that fails":        {crypt, "git config filter.crypt.clean false; echo clear > new.key", " | new.key | "},
		"a filter that works":        {crypt, "git config filter.crypt.clean 'tr a-z b-za'; echo clear > new.key", "A:new.key |  | "},
		"an old CRLF file":           {crlf, "touch w.txt", " |  | "},
		"an old CRLF file, edited":   {crlf, "echo y >> w.txt", "M:w.txt |  | "},
		"a side branch":              {"", "git checkout -qb side/x; " + edit + "git commit -qam own; git checkout -q -", " |  | side/x"},
		"a merged branch":            {"", "git checkout -qb side; " + edit + "git commit -qam own; git checkout -q -; git merge -q side", "M:a |  | "},
		"a stash":                    {"", edit + "git stash -q", " |  | stash"},
		"two stashes":                {"", edit + "git stash -q; echo 3 > a; git stash -q", " |  | stash stash-1"},
		"a detached commit":          {"", "git checkout -q --detach; " + edit + "git commit -qam own; git checkout -q -", " |  | detached"},
		"a tagged commit":            {"", "git checkout -q --detach; " + edit + "git commit -qam own; git tag -am v v1; git checkout -q -", " |  | tags/v1"},
		"a look at an old commit":    {"", "git checkout -q --detach; git checkout -q -", " |  | "},
		"a conflict of its own":      {"", edit + "git stash -q; echo 3 >> a; git commit -qam own; touch b; git stash pop || true", "M:a A:b | a | stash"},
		"a pipe in a file's place":   {"touch p", edit + "rm p; mkfifo p", "M:a | p | "},
		"a pipe in a link's place":   {linked, edit + "rmdir sub; mkfifo sub", "M:a | sub | "},
		"a move under a filter":      {crypt, "seq 9 > n" + commit + "; git mv n n.key", "A:n | n.key | "},
		"a secret on a side branch":  {"", "git checkout -qb side; echo $S > f" + commit + "; git checkout -q -", " | f on the branch side | "},
		"a rule on a side branch":    {"", "git checkout -qb side; " + crypt + "; echo clear > new.key" + commit + "; git checkout -q -", " | new.key on the branch side | "},
		"a rule that came and went":  {"", edit + crypt + "; echo clear > new.key" + commit + "; git rm -q .gitattributes new.key" + commit, "M:a | new.key | "},
		"a rule that was removed":    {crypt, "git rm -q .gitattributes; echo clear > new.key" + commit, "D:.gitattributes A:new.key |  | "},
		"assume-unchanged":           {"", "git update-index --assume-unchanged a; " + edit, "M:a |  | "},
		"assume-unchanged, split":    {"", "git update-index --assume-unchanged a; git update-index --split-index; " + edit, "M:a |  | "},
		"skip-worktree":              {"echo 2 > b", "git update-index --skip-worktree a b; git update-index --assume-unchanged a; rm b; " + edit, "M:a D:b |  | "},
		"a sparse checkout":          {"mkdir d e; touch d/f e/f e/g", "git sparse-checkout set --sparse-index d; mkdir e; echo x > e/f", "M:e/f |  | "},
		"a secret in a tar.gz":       {"", edit + "(seq 99; echo $S $S $S) > f; tar czf f.tgz f; rm f", "M:a | f.tgz | "},
		"no .git":                    {"", edit + "rm -rf .git", "M:a | .git | "},
		"a stale lock":               {"", edit + "touch .git/index.lock", "M:a |  | "},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := describe(t, drafted(t, c.base, c.task, false)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestASecretInAMessageKeepsTheCommitsBackButNotTheirChanges(t *testing.T) {
	d := drafted(t, "", `echo 2 >> a; git commit -qam "Use $S"`, false)
	log := must(d.git.Text(t.Context(), "log", "--format=%s", "--name-only", "-1", string(d.Commit)))
	if log != "Update a\n\na" || len(d.Withheld) != 1 {
		t.Errorf("got %q, withholding %v", log, d.Withheld)
	}
}

func TestASalvageNeedsNoIndexAndLeavesLargeFiles(t *testing.T) {
	d := drafted(t, "", "echo 2 >> a; head -c 2000000 /dev/zero > big; echo ruined > .git/index", true)
	if got := describe(t, d); got != "M:a | .git, big | " {
		t.Errorf("got %q", got)
	}
}

func TestSubjectSaysWhatChanged(t *testing.T) {
	changes := func(status byte, paths ...string) (edits []commits.Edit) {
		for _, path := range paths {
			edits = append(edits, commits.Edit{Path: path, Status: status})
		}
		return edits
	}
	one := changes('M', "src/parse.go")
	for _, c := range []struct {
		account string
		edits   []commits.Edit
		want    string
	}{
		{"", one, "Update src/parse.go"},
		{"Done.", one, "Update src/parse.go"},
		{"Fixed it.", one, "Update src/parse.go"},
		{"Additional tests may be needed.", one, "Update src/parse.go"},
		{"I've fixed the overflow in parse.go. The tests pass.", one, "Fixed the overflow in parse.go"},
		{"**Add a retry to the client**\n\nIt waits.", one, "Add a retry to the client"},
		{"Added " + strings.Repeat("very ", 20) + "much.", one, "Update src/parse.go"},
		{"", changes('A', "a", "b", "c/d"), "Add a, b and c/d"},
		{"", append(changes('D', "a"), one...), "Update a and src/parse.go"},
		{"", changes('D', slices.Repeat([]string{"docs/old/page.md"}, 30)...), "Remove page.md and 29 other files in docs/old"},
		{"", []commits.Edit{{From: "a", Path: "b", Status: 'R'}}, "Move a to b"},
		{"", changes('A', strings.Repeat("long", 30)), "Add a file"},
	} {
		if got, _, _ := strings.Cut(Message{Account: c.account}.text(c.edits), "\n"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAMessageMentionsNobody(t *testing.T) {
	const account = "Add a test for @ada.\n(@acme/core-team), see `@types/node` or me@example.com\n```\n@Test\n```"
	const want = "Add a test for `@ada`\n\nAdd a test for `@ada`.\n(`@acme/core-team`), see `@types/node` or me@example.com\n```\n@Test\n```"
	if got := (Message{Account: account}).text(nil); got != want {
		t.Errorf("got %q", got)
	}
}

package undo

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// A folder is one in which a person and an agent both work, by shell scripts.
type folder struct {
	*testing.T
	*History
	dir string
}

// newFolder is below the top of its repository, if setup makes one. It holds the program's home, if setup makes .ax.
func newFolder(t *testing.T, setup string) folder {
	f := folder{T: t, dir: filepath.Join(t.TempDir(), "sub")}
	if err := os.Mkdir(f.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	f.person(setup)
	home := filepath.Join(f.dir, ".ax")
	_, err := os.Stat(home)
	if err != nil {
		home = t.TempDir()
	}
	if f.History, err = Open(t.Context(), f.dir, home); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	f.BeginTurn()
	return f
}

func (f folder) person(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (f folder) agent(script string, paths ...string) {
	f.Helper()
	defer f.Watch(f.Context(), paths)()
	f.person(script)
}

func (f folder) undo(confirmed bool) Report {
	f.Helper()
	r, err := f.Undo(f.Context(), func([]string) (bool, error) { return confirmed, nil })
	if err != nil {
		f.Fatal(err)
	}
	return r
}

func (f folder) shows(script, want string) {
	f.Helper()
	if got := f.person(script); got != want {
		f.Errorf("%s shows %q, want %q", script, got, want)
	}
}

func TestUndoTakesBackTheAgentsChangesAndNobodyElses(t *testing.T) {
	f := newFolder(t, `git init -q ..; seq 9 >both; seq 50 >moved; echo old >clash; printf 'a\r\n' >tool; chmod +x tool; ln -s both link
		echo '* text=auto' >.gitattributes; echo .env >.gitignore; echo key >.env; git add . 2>/dev/null; echo uncommitted >>both`)
	f.agent("sed s/1/agent/ both >../x; cat ../x >both", "both")
	f.person("sed s/5/person/ both >../x; cat ../x >both; echo mine >own")
	f.agent("echo changed >.env", ".env")
	f.agent("mv moved away; rm tool link; mkdir new; echo x >new/file; echo agent >clash")
	f.person("echo person >clash")
	r := f.undo(true)
	f.shows("cat both .env clash own; wc -l <moved | tr -d ' '; readlink link; test -x tool; cat tool; test ! -e away -a ! -e new/file",
		"1\n2\n3\n4\nperson\n6\n7\n8\n9\nuncommitted\nkey\nperson\nmine\n50\nboth\na\r\n")
	if len(r.Left) != 1 || !errors.Is(r.Left["clash"], errChangedSince) || r.Gap != nil {
		t.Errorf("got %+v", r)
	}
}

func TestUndoGoesBackATurnAtATime(t *testing.T) {
	f := newFolder(t, "echo 0 >file")
	f.agent("echo 1 >file", "file")
	f.BeginTurn()
	f.agent("echo 2 >file", "file")
	f.BeginTurn()
	for _, want := range []string{"1\n", "0\n"} {
		f.undo(false)
		f.shows("cat file", want)
	}
	if _, err := f.Undo(t.Context(), nil); !errors.Is(err, ErrNothing) {
		t.Errorf("got %v", err)
	}
}

func TestWhatChangedDuringACommandStaysUnlessConfirmed(t *testing.T) {
	f := newFolder(t, "git init -q ..")
	f.agent("echo x >written", "written")
	f.agent("echo x >doubtful")
	f.undo(false)
	f.shows("ls", "doubtful\n")
}

func TestFileThatIsNoLongerIgnoredIsNotDeleted(t *testing.T) {
	f := newFolder(t, "git init -q ..; echo .env >.gitignore; echo key >.env")
	f.agent("rm .gitignore")
	if f.undo(true).Gap == nil {
		t.Error("the report is silent")
	}
	f.shows("cat .env .gitignore", "key\n.env\n")
}

func TestFileThatACommandOnlyBroughtIntoViewIsNotDeleted(t *testing.T) {
	f := newFolder(t, `git init -q ..; echo '*.db' >.gitignore; git init -q inner; mkdir cache; echo '*' >cache/.gitignore
		for name in notes.db inner/a cache/b known; do echo $name >$name; touch -t 202001010000 $name; done`)
	f.agent("mv notes.db notes; rm -rf inner/.git cache/.gitignore; mv known renamed")
	if f.undo(true).Gap == nil {
		t.Error("the report is silent")
	}
	f.shows("cat known notes inner/a cache/b; test ! -e renamed", "known\nnotes.db\ninner/a\ncache/b\n")
}

func TestWhatIsRemovedOrOverwrittenIsKept(t *testing.T) {
	f := newFolder(t, "git init -q ..; echo .env >.gitignore; echo key >.env; echo 0 >file")
	f.agent("mkdir config; cat .env >config/env; rm .env; echo 1 >file")
	r := f.undo(true)
	f.shows("cat file; cd '"+r.Copies+"'; cat config/env file", "0\nkey\n1\n")
}

func TestPrivateFileComesBackPrivate(t *testing.T) {
	f := newFolder(t, "git init -q ..; echo key >key; chmod 600 key")
	f.agent("rm key")
	f.undo(true)
	f.shows("ls -l key | cut -c1-10", "-rw-------\n")
}

func TestEditsAreUndoneInAFolderTooLargeToCopy(t *testing.T) {
	f := newFolder(t, "git init -q ..; for i in $(seq 70); do dd if=/dev/null of=data$i bs=1048576 seek=31 2>/dev/null; done; echo 0 >file")
	f.agent("echo 1 >file", "file")
	f.agent("touch other")
	if r := f.undo(true); !errors.Is(r.Gap, errTooMuch) {
		t.Errorf("got %+v", r)
	}
	f.shows("cat file other", "0\n")
}

func TestNewStoreClearsAwayOnlyWhatIsNoLongerWanted(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	parent := t.TempDir()
	open := func() store {
		s, err := newStore(parent)
		must(err)
		t.Cleanup(func() { _ = s.remove() })
		return s
	}
	live, killed := open(), open()
	must(killed.lock.Close())
	recent, err := live.newCopies()
	must(err)
	old, err := live.newCopies()
	must(err)
	must(os.Chtimes(old, time.Time{}, time.Now().Add(-copiesLast-time.Hour)))
	open()
	for dir, stays := range map[string]bool{live.dir: true, killed.dir: false, recent: true, old: false} {
		if _, err := os.Stat(dir); (err == nil) != stays {
			t.Errorf("%s: %v", dir, err)
		}
	}
}

func TestTheProgramsOwnFilesAreLeftOut(t *testing.T) {
	f := newFolder(t, "git init -q ..; mkdir .ax")
	f.agent("echo x >made; echo x >.ax/session")
	if r := f.undo(true); !slices.Equal(r.Restored, []string{"made"}) {
		t.Errorf("got %+v", r)
	}
}

func TestFileThatNoSnapshotHeldIsNeitherDeletedNorPutBackStale(t *testing.T) {
	const grow = "dd if=/dev/null bs=1048576 seek=33 2>/dev/null of="
	f := newFolder(t, "git init -q ..; git init -q inner; echo mine >inner/a; echo stale >grown; "+grow+"large")
	f.agent("true")
	f.person(grow + "grown")
	f.agent("echo cut >large; echo shrunk >grown; rm -rf inner/.git; echo more >>inner/a; touch made")
	if f.undo(true).Gap == nil {
		t.Error("the report is silent")
	}
	f.shows("cat large grown inner/a; test ! -e made", "cut\nshrunk\nmine\nmore\n")
}

func TestFilesAndFoldersThatTookEachOthersPlacesComeBack(t *testing.T) {
	f := newFolder(t, "git init -q ..; echo 1 >tool; mkdir lib old; echo 2 >lib/a; echo 3 >old/b")
	f.agent("rm -r tool lib; mkdir -p tool/sub; echo x >tool/sub/main; echo y >lib; mv old new; ln -s new old; echo 4 >new/b")
	if r := f.undo(true); len(r.Left) > 0 || r.Gap != nil {
		t.Errorf("got %+v", r)
	}
	f.shows("cat tool lib/a old/b; test ! -L old -a ! -e new/b", "1\n2\n3\n")
}

//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestCheckoutHasNothingOfAnEarlierTask(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	repo := crewtest.NewRepo(t, ".gitignore", "out\n", "a/f", "1\n", "b/f", "2\n", "c/f", "3\n", "d/f", "4\n", "e/f", "5\n", "same", "6\n", "still", "7\n")
	run := crew.Submit(`
- name: first
  commit: false
  run: &look |
    echo "files=$(find . -path ./.git -prune -o -type f -printf '%p %m %n ' -exec cat {} ';' -o -printf '%p %m\n' | sort | xargs) $(git status -s) $(git stash list) $(git config x.y)" >> $AX_OUTPUT
    echo "time=$(stat -c %y still)" >> $AX_OUTPUT
- {name: second, needs: [first], commit: false, run: *look}
- name: vandal
  setup: touch c/installed
  needs: [second]
  commit: false
  run: |
    echo more >> c/installed; echo changed > c/f; git stash -q; git config x.y z
    cp -p same /tmp/same; echo 9 > same; touch -r /tmp/same same
    perl -e 'rename "a", "x" and rename "b", "a" and rename "x", "b" or die $!'
    ln d/f link; rm -r e; ln -s /etc e; mkdir -p out/deep d/new; touch out/deep/o; chmod 0 out/deep; chmod 500 d
- {name: third, needs: [vandal], commit: false, run: *look}
- {name: rules, needs: [third], run: "echo 'still eol=crlf' > .gitattributes"}
- {name: converted, needs: [rules], run: 'test $(wc -c < still) = 3'}`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	first, second, third := run.Task("first").Outputs, run.Task("second").Outputs, run.Task("third").Outputs
	crewtest.Equal(t, strings.Contains(first["files"], "./a/f 644 1 1"), true)
	crewtest.Equal(t, second["files"], first["files"])
	crewtest.Equal(t, third["files"], first["files"])

	if reusesCheckouts(t, laptop.Home) {
		crewtest.Equal(t, third["time"], second["time"])
	}
}

// The test holds the first task's folder, as a container would that has it mounted.
func TestWhatOutlivesAnUnconfinedTaskCannotReachTheNext(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", crewtest.Unsandboxed)
	pipe := filepath.Join(t.TempDir(), "pipe")
	crewtest.Must(t, unix.Mkfifo(pipe, 0o600))
	run := crew.Submit(fmt.Sprintf(`
- {name: up, sandbox: none, run: 'echo "$PWD" >%[1]s; cat %[1]s'}
- {name: next, sandbox: none, needs: [up], run: 'echo started; cat %[1]s; test ! -e late'}`, pipe), "--repo", crewtest.NewRepo(t, "f", "1").Dir)
	dir, err := os.ReadFile(pipe)
	crewtest.Must(t, err)
	held, err := os.OpenRoot(strings.TrimSpace(string(dir)))
	crewtest.Must(t, err)
	defer held.Close()
	crewtest.Must(t, os.WriteFile(pipe, nil, 0))
	run.AwaitOutput("next", "started")
	_ = held.WriteFile("late", nil, 0o600) // fails once the folder is deleted
	crewtest.Must(t, os.WriteFile(pipe, nil, 0))
	run.Expect(proto.RunCompleted)
}

// The tasks run no git, so their commits and checkouts are made from lists of what was touched.
func TestEveryKindOfChangeIsCommittedAndCheckedOut(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	files := []string{".gitignore", "out\n", "a/f", "1", "b/f", "2", "c/deep/f", "3", "c/g", "4", "d/f", "5", "same", "6", "mode", "7", "file", "8", "*", "9"}
	for i := range 2001 { // a large tree is updated in another way
		files = append(files, fmt.Sprint("many/", i), "")
	}
	repo := crewtest.NewRepo(t, files...)
	run := crew.Submit(`
- name: first
  run: &look echo "files=$(find . -path ./.git -prune -o -path ./many -prune -o -printf '%p %y %m ' -type f -exec cat {} ';' -printf '\n' -o -printf '\n' | LC_ALL=C sort | xargs)" >> $AX_OUTPUT
- name: discarded
  needs: [first]
  commit: false
  run: &change mv a x; mv b a; mv x b; rm -r c/deep d file '*'; echo d > d; mkdir file out; touch file/f out/o c/:new; ln -s g c/link; chmod +x mode; printf 0 > same
- {name: unchanged, needs: [discarded], run: *look}
- {name: change, needs: [unchanged], run: *change}
- {name: changed, needs: [change], run: *look}
- {name: clean, needs: [changed], run: 'test -z "$(git status -s --ignored)"; git clean -xfdn | (! grep .)'}`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("unchanged").Outputs["files"], run.Task("first").Outputs["files"])
	crewtest.Contains(t, run.Task("changed").Outputs["files"], "./a/f f 644 2 ./b d 755 ./b/f f 644 1 ./c d 755 ./c/:new f 644 ./c/g", "./mode f 755 7 ./same f 644 0")
	crewtest.Equal(t, strings.Join(strings.Fields(repo.Git("diff", "--no-renames", "--name-status", "HEAD", crew.Pull(repo, run.String()))), " "),
		"D * M a/f M b/f A c/:new D c/deep/f A c/link A d D d/f D file A file/f M mode M same")
}

func reusesCheckouts(t *testing.T, dir string) bool {
	var disk unix.Statfs_t
	crewtest.Must(t, unix.Statfs(dir, &disk))
	return disk.Type == unix.EXT4_SUPER_MAGIC
}

func TestAChainRebuildsOnlyWhatHasChanged(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	if laptop := crew.Join("laptop", ""); !reusesCheckouts(t, laptop.Home) {
		t.Skip("this disk may keep no change times")
	}
	// The script decides as make does.
	repo := crewtest.NewRepo(t, ".gitignore", "*.o\n/out/\n", "a", "1\n", "b", "2\n", "build", `mkdir -p obj out; touch out/log
for f in a b; do if [ ! -e obj/$f.o ] || [ $f -nt obj/$f.o ]; then cp $f obj/$f.o; built=$built$f; fi; done
echo "built=$built $(cat obj/*.o | xargs) $(git status -s | xargs)" >> $AX_OUTPUT`)
	run := crew.Submit(`
- {name: first, run: sh build}
- {name: edit, needs: [first], run: test -e out/log; echo 3 > a; sh build}
- {name: same, needs: [edit], run: sh build}
- {name: unbuilt, needs: [same], run: echo 4 > b}
- {name: discard, needs: [unbuilt], commit: false, run: echo 5 > a; touch stray; sh build}
- {name: back, needs: [discard], run: sh build}
- {name: flags, needs: [back], env: {CFLAGS: -g}, run: sh build}
- {name: failing, needs: [flags], env: {CFLAGS: -g}, allowFailure: true, run: sh build; exit 1}
- {name: after, needs: [failing], run: sh build, env: {CFLAGS: -g}}
- {name: sibling, needs: [after], matrix: {n: [1, 2]}, maxParallel: 1, run: sh build, env: {CFLAGS: -g}}`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	for task, want := range map[string]string{
		"first": "ab 1 2", "edit": "a 3 2 M a", "same": "3 2", "discard": "ab 5 4 M a ?? stray", "back": "a 3 4", "flags": "ab 3 4", "after": "ab 3 4", "sibling-2": "ab 3 4",
	} {
		crewtest.Equal(t, task+": "+strings.TrimSpace(run.Task(task).Outputs["built"]), task+": "+want)
	}
}

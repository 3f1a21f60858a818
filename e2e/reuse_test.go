//go:build linux

package e2e_test

import (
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

	var disk unix.Statfs_t
	crewtest.Must(t, unix.Statfs(laptop.Home, &disk))
	if disk.Type == unix.EXT4_SUPER_MAGIC {
		crewtest.Equal(t, third["time"], second["time"])
	}
}

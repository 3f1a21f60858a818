//go:build linux

package e2e_test

import (
	"fmt"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestApplyBringsEveryKindOfChangeOrNone(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	repo := crewtest.NewRepo(t, ".gitattributes", "*.bat text eol=crlf\n", ".gitignore", "*.log\n", "win.bat", "one\r\n", "mine", "old\n", "tool", "x\n",
		"from/moved", "the same text\n", "was-file", "x\n", "was-folder/f", "y\n", "other", "old\n")
	const work = `echo two >> win.bat; echo theirs >> mine; printf '\0\1\377' > 'bin ary'; chmod +x tool; mkdir to; mv from/moved to/; rmdir from
		ln -s mine link; rm -r was-file was-folder; mkdir was-file; echo z > was-file/f; echo z > was-folder; echo x > new.log; git add -f new.log`
	sh(t, crew.Machine, repo, "echo staged > mine; git add mine; echo unstaged >> mine")
	run := crew.Submit(fmt.Sprintf("- {name: work, run: %q}", work), "--repo", repo.Dir, "--dirty")
	run.Expect(proto.RunCompleted)

	outside := t.TempDir()
	for _, change := range []struct{ do, undo, names string }{
		{"cp mine ../m; echo later >> mine; mv tool ../t", "mv ../m mine; mv ../t tool", "mine, tool"},
		{"echo ignored > new.log", "rm new.log", "new.log"},
		{"echo x > was-folder/more", "rm was-folder/more", "was-folder"},
		{"ln -s " + outside + " to", "rm to; rmdir " + outside, "to"},
	} {
		before := sh(t, crew.Machine, repo, change.do+"; "+checkoutState)
		crew.In(repo.Dir).Start("axcrew", "pull", "last", "--apply").Expect(1, "changed since the run got them: "+change.names+"\n")
		crewtest.Equal(t, sh(t, crew.Machine, repo, checkoutState+"; "+change.undo), before)
	}

	index := sh(t, crew.Machine, repo, "echo later > other; git prune; cksum .git/index")
	crew.In(repo.Dir+"/from").Start("axcrew", "pull", "last", "--apply").Expect(0, "Applied")
	crewtest.Equal(t, sh(t, crew.Machine, repo, "cksum .git/index"), index)
	crewtest.Equal(t, sh(t, crew.Machine, repo, "test -x tool; test -L link; ls -A | xargs; cat win.bat link to/moved was-file/f was-folder other; od -An -tx1 bin*"),
		".git .gitattributes .gitignore bin ary link mine new.log other to tool was-file was-folder win.bat\n"+
			"one\r\ntwo\r\nstaged\nunstaged\ntheirs\nthe same text\nz\nz\nlater\n 00 01 ff")
	crew.In(repo.Dir).Start("axcrew", "pull", "last", "--apply").Expect(0, "already")

	// What was sent is a whole repository, which a viewer has no business with.
	clone, viewer := repo.Clone(), crewtest.NewMachine(t)
	viewer.Env = append(viewer.Env, "AXCREW_URL="+crew.Credentials.URL, "AXCREW_TOKEN="+crew.Axcrew("token", "create", "--role", "viewer"))
	viewer.In(clone.Dir).Start("axcrew", "pull", run.String()).Expect(1, "does not have")
	crewtest.Equal(t, clone.Git("show", crew.Pull(clone, "last")+":mine"), "staged\nunstaged\ntheirs")
}

func TestApplyAddsToWorkThatWasAppliedBefore(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	repo := crewtest.NewRepo(t, "a", "0\n", "b", "0\n")
	sh(t, crew.Machine, repo, "git config core.autocrlf true; rm a b; git checkout a b")
	run := crew.Submit(`
- {name: first, run: "echo 1 >> a; echo 1 >> b; echo 1 > draft"}
- {name: second, needs: [first], run: "echo 2 >> a; rm draft"}`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crew.Pull(repo, "last/first", "--apply")
	sh(t, crew.Machine, repo, "echo mine >> b")
	crew.In(repo.Dir).Start("axcrew", "pull", "last", "--apply").Expect(0, "2 files: a, draft", "nothing new for b")
	crewtest.Equal(t, sh(t, crew.Machine, repo, "cat *"), "0\r\n1\r\n2\r\n0\r\n1\r\nmine")

	sh(t, crew.Machine, repo, "git checkout -q .; git sparse-checkout set --no-cone /b")
	crew.In(repo.Dir).Start("axcrew", "pull", "last/first", "--apply").Expect(1, "sparse checkout leaves out a")
	sh(t, crew.Machine, repo, "git sparse-checkout disable; axcrew pull last --apply")
	crewtest.Equal(t, sh(t, crew.Machine, repo, "cat *"), "0\r\n1\r\n2\r\n0\r\n1")
}

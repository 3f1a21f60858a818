//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// shellAgent is a model that runs what follows the last "$ " in a message, or asks what follows "ask ", and answers with what came of that.
func shellAgent(t *testing.T) *modeltest.Server {
	return modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		last := r.Messages[len(r.Messages)-1]
		if last.Role == "tool" {
			return modeltest.Say("It printed: " + last.Content.Text)
		}
		if question, isOne := strings.CutPrefix(last.Content.Text, "ask "); isOne {
			return modeltest.Call("ask_user", map[string]string{"question": question})
		}
		commands := strings.Split(last.Content.Text, "$ ")
		command, _, _ := strings.Cut(commands[len(commands)-1], "\n")
		return modeltest.Shell(command)
	})
}

// sh runs a script in a repository, and returns what it prints.
func sh(t *testing.T, m *crewtest.Machine, repo crewtest.Repo, script string) string {
	t.Helper()
	p := m.In(repo.Dir).StartShell("", script)
	p.Expect(0)
	return strings.TrimSpace(p.Stdout.String())
}

// checkoutState changes if any file, ref or byte of the index does.
const checkoutState = "cksum .git/index; git for-each-ref; find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort"

func TestDoSendsTheCheckoutAsItStandsAndLeavesItAlone(t *testing.T) {
	t.Parallel()
	model, crew := shellAgent(t), crewtest.Start(t)
	crew.Join("laptop", model.Config())
	repo := crewtest.NewRepo(t, "staged", "old\n", "sub/unstaged", "old\n", "deleted", "old\n", ".gitignore", "ignored\n")
	sh(t, crew.Machine, repo, `echo new > staged; echo new > added; git add staged added; echo new > sub/unstaged; rm deleted
		echo secret > ignored; echo new > untracked; git init -q nested; echo new > nested/file`)
	before := sh(t, crew.Machine, repo, checkoutState)

	const prompt = "${{ params.x }} \"quoted\": [\n---\n#$(id) `id` 100% a=b&c\n$ grep -r . * | sort"
	do := crew.In(filepath.Join(repo.Dir, "sub")).Start("axcrew", "do", prompt)
	do.Expect(0, "your changes to added, deleted, staged", "stay behind: nested/, untracked")
	crewtest.Contains(t, model.Requests()[0].Prompt(), prompt)
	crewtest.Contains(t, crew.Axcrew("logs", "last", "do"), "printed: added:new\nstaged:new\nsub/unstaged:new")
	crewtest.Equal(t, strings.Contains(do.Stdout.String(), "untracked"), false)
	crewtest.Contains(t, crew.Axcrew("get", "runs"), `${{ params.x }} "quoted"`)

	in := crew.In(repo.Dir)
	crewtest.Contains(t, in.Run("axcrew", "do", "--untracked", "$ echo *"), "added staged sub untracked")
	crewtest.Contains(t, in.Run("axcrew", "do", "--dirty=false", "$ echo *"), "printed: deleted staged sub")
	crewtest.Equal(t, in.Run("axcrew", "do", "-d", "--key", "k", "$ true"), in.Run("axcrew", "do", "-d", "--key", "k", "$ true"))
	crewtest.Equal(t, sh(t, crew.Machine, repo, checkoutState), before)
}

func TestDoTakesItsFlagsAndTheRepositorysWorkflow(t *testing.T) {
	t.Parallel()
	model, crew := shellAgent(t), crewtest.Start(t)
	repo := crewtest.NewRepo(t, "a", "a\n")
	in := crew.In(repo.Dir)
	crew.Join("plain", "")
	waiting := in.Start("axcrew", "do", "--detach", "--check", "test -e made", "--device", "name=laptop", "$ touch made")
	waiting.Expect(0, "It waits: no online device has name=laptop")
	in.Start("axcrew", "do", "-d", "--agent", "other", "x").Expect(0, "plain does not have the agent other")
	in.Start("axcrew", "do", "-d", "--model", "big", "x").Expect(0, "plain has no model")
	crew.Join("laptop", model.Config())
	crew.RunWithID(strings.TrimSpace(waiting.Stdout.String())).Expect(proto.RunCompleted)

	repo.Commit(".ax/workflows/do.yaml", "\uFEFF"+strings.ReplaceAll(crewtest.Workflow(`
- &agent {name: work, prompt: "In our style: ${{ params.prompt }}", check: "false"}
- {name: after, needs: [work], run: cat made}`)+"  params: {prompt: }\n", "\n", "\r\n"),
		".ax/workflows/a-folder.yaml", crewtest.Workflow("- {name: show, run: cat a}"), "a-folder/file", "")
	crewtest.Contains(t, in.Run("axcrew", "do", "--check", "true", "--apply", "$ echo ours > made"), "after | ours")
	crewtest.Contains(t, model.Requests()[2].Prompt(), "In our style: $ echo")
	crewtest.Equal(t, repo.Git("status", "--porcelain"), "?? made")

	crew.Apply(manifest("Workflow", "a-folder", "{tasks: [{name: saved}]}"))
	crewtest.Equal(t, sh(t, crew.Machine, repo, "echo changed > a; axcrew run a-folder --dirty"), "show | changed")
	crewtest.Equal(t, sh(t, crew.Machine, repo, "cd a-folder; axcrew run a-folder --repo ."), "show | a")

	in.Start("axcrew", "do", " ").Expect(2, "say what to do")
	in.StartWithInput(strings.Repeat("é", 40_000), "axcrew", "do", "-").Expect(2, "over 64 KiB")
	in.StartWithInput(strings.Repeat("é", 32_000), "axcrew", "do", "-d", "--agent", "other", "-").Expect(0)
	crew.Start("axcrew", "do", "x").Expect(2, crew.Dir+": this folder is not in a git repository\n", "`git init`")
	crew.Start("axcrew", "init").Expect(2, "axcrew: this folder is not in a git repository\n", "`git init`")
}

func TestDoLocalNeedsNoGateway(t *testing.T) {
	t.Parallel()
	repo := crewtest.NewRepo(t, "a", "a\n")
	m := crewtest.NewMachine(t).In(repo.Dir)
	m.Start("axcrew", "do", "x").Expect(4, "add --local")
	m.Start("axcrew", "do", "--local", "x").Expect(1, "has no model (see `ax doctor` there)")
	m.Write(".ax/config.yaml", shellAgent(t).Config())
	crewtest.Must(t, os.WriteFile(filepath.Join(repo.Dir, "a"), []byte("mine\n"), 0o644))
	do := m.Start("axcrew", "do", "--local", "--check", "cat a", "$ echo theirs >> a")
	do.Expect(0, "Pulled run_")
	crewtest.Contains(t, do.Stdout.String(), "do | Running the check: cat a\ndo | mine\n")
	crewtest.Equal(t, repo.Git("show", repo.Git("branch", "--list", "axcrew/*")+":a"), "mine\ntheirs")
}

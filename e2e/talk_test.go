//go:build linux

package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// lastConversation is all that the model was shown in its latest request.
func lastConversation(model *modeltest.Server) string {
	var all strings.Builder
	requests := model.Requests()
	for _, m := range requests[len(requests)-1].Messages[1:] {
		all.WriteString(m.Content.Text + "\n")
	}
	return all.String()
}

func TestDoOnATerminalEndsWithReplyApplyOrLeave(t *testing.T) {
	t.Parallel()
	model, crew := shellAgent(t), crewtest.Start(t)
	crew.Join("laptop", model.Config())
	repo := crewtest.NewRepo(t, "notes", "old\n")
	sh(t, crew.Machine, repo, "echo mine >> notes")

	do := crew.In(repo.Dir).StartOnTerminal("axcrew", "do", "ask Which colour?")
	do.Answer("Your answer", "blue")
	do.Await("It printed: blue", "completed in")
	do.Answer("Reply (r), or leave it (l)?", "r $ echo one >> notes")
	crewtest.Equal(t, strings.Count(do.Stderr.String(), "It printed: blue"), 1)
	do.Await("completed in", "notes | 1 +")
	do.Answer("apply it to your files (a)", "what?")
	do.Await("Type one of the letters")
	do.Answer("apply it to your files (a)", "a test is missing")
	do.Await("That was not sent")
	do.Answer("apply it to your files (a)", "leave the notes alone")
	do.Await("That was not sent")
	crewtest.Equal(t, sh(t, crew.Machine, repo, "cat notes"), "old\nmine")
	do.Answer("see the diff (d)", "d")
	do.Await("+++ b/notes", "+one")
	do.Answer("apply it to your files (a)", "r")
	do.Answer("> ", "\x1b[200~pasted\r$ echo two > new\x1b[201~")
	do.Await("completed in", "2 files changed")
	crewtest.Contains(t, lastConversation(model), "Which colour?", "blue", "echo one", "pasted\n$ echo two")

	sh(t, crew.Machine, repo, "echo in the way > new")
	do.Answer("(a)", "a")
	do.Await("changed since the run got them: new")
	sh(t, crew.Machine, repo, "rm new")
	do.Answer("(a)", "a")
	do.Await("Applied")
	do.Expect(0)
	crewtest.Equal(t, sh(t, crew.Machine, repo, "cat notes new"), "old\nmine\none\ntwo")

	// A reply adds to what was applied, and to what was pulled.
	branch := crew.Pull(repo, "last")
	crew.Axcrew("reply", "last", "$ echo three >> notes")
	crew.Pull(repo, "last", "--apply")
	crewtest.Equal(t, sh(t, crew.Machine, repo, "cat notes"), "old\nmine\none\nthree")
	crewtest.Equal(t, crew.Pull(repo, "last"), branch)
	crewtest.Equal(t, repo.Git("show", branch+":notes"), "old\nmine\none\nthree")
	crewtest.Contains(t, crew.Axcrew("logs", "last", "do"), "> ask Which colour?", "> $ echo three")
}

func TestDoLocalLosesNothingWhenItsTerminalIsClosed(t *testing.T) {
	t.Parallel()
	model, repo := shellAgent(t), crewtest.NewRepo(t, "notes", "old\n")
	m := crewtest.NewMachine(t).In(repo.Dir)
	m.Write(".ax/config.yaml", model.Config())
	do := m.StartOnTerminal("axcrew", "do", "--local", "$ echo one >> notes")
	do.Answer("(a)", "r $ echo two >> notes")
	do.Await("notes | 2 +", "(a)")
	do.HangUp()
	do.Wait()
	crewtest.Equal(t, repo.Git("show", repo.Git("branch", "--list", "axcrew/*")+":notes"), "old\none\ntwo")

	do = m.StartOnTerminal("axcrew", "do", "--local", "$ echo the first")
	do.Answer("(l)?", "l")
	do.Await("ax run --session ", "PROMPT")
	m.Run("ax", "run", "--allow", "shell", "--session", regexp.MustCompile(`--session (\S+)`).FindStringSubmatch(do.Stderr.String())[1], "$ true")
	crewtest.Contains(t, lastConversation(model), "It printed: the first")
}

func TestWorkAndConversationMoveBothWays(t *testing.T) {
	t.Parallel()
	model, crew := shellAgent(t), crewtest.Start(t)
	crew.Join("server", model.Config())
	crew.Write(".ax/config.yaml", model.Config())
	repo := crewtest.NewRepo(t, "notes", "old\n")
	me := crew.In(repo.Dir)
	sh(t, me, repo, "echo mine >> notes; git config core.hooksPath hooks")
	me.Run("axcrew", "do", "$ echo crew | tee -a notes; mkdir hooks; echo 'touch ran' > hooks/post-checkout; chmod +x hooks/*")

	ax := me.StartOnTerminal("ax", "continue", "last", "--allow", "shell", "--branch", "ours")
	ax.Await("Switched to the branch ours", "shell echo crew | tee -a notes; mkdir hooks; echo 'touch ran' > hooks", "It printed: crew")
	crewtest.Equal(t, repo.Git("status", "--porcelain", "--branch"), "## ours")
	ax.Answer("", "$ echo here | tee -a notes new")
	ax.Await("It printed: here")
	ax.Answer("/help", "/crew $ cat new | tee -a notes; ls -A")
	ax.Answer("Send these too?", "y")
	ax.Await("Started run_")
	ax.Answer("", "/quit")
	ax.Expect(0)
	crew.Axcrew("wait", "last")
	crewtest.Contains(t, lastConversation(model), "It printed: crew", "It printed: here", "here\n.git\nhooks\nnew\nnotes")

	session := me.Run("ax", "continue", "last/do")
	crewtest.Equal(t, sh(t, me, repo, "git status --porcelain; cat notes"), "old\nmine\ncrew\nhere\nhere")
	me.Run("ax", "run", "--allow", "shell", "--session", session, "$ true")
	crewtest.Contains(t, lastConversation(model), "It printed: crew", "echo here", "cat new")

	// What has changed since is never overwritten.
	crew.Axcrew("reply", "last", "$ echo later >> notes")
	sh(t, me, repo, "echo unsaved >> notes")
	me.Start("ax", "continue", "last").Expect(1, "cannot be checked out", "notes")
	crewtest.Contains(t, sh(t, me, repo, "cat notes"), "unsaved")
	me.Start("ax", "continue", crew.Submit("- {name: a, prompt: ask Why?}").String()).Expect(1, "only once it has ended")
}

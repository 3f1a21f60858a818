//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/e2e/internal/forgetest"
	"github.com/axcrew/axcrew/proto"
)

// team has a crew, a forge, and a clone of its repository.
type team struct {
	*crewtest.Crew
	t     *testing.T
	site  forgetest.Site
	repo  crewtest.Repo
	model *modeltest.Server
	// login has the standard input and the flags of `trigger token`.
	login []string
	polls bool
}

func newTeam(t *testing.T, site forgetest.Site, polls bool) *team {
	mentioner := func(r modeltest.Request) modeltest.Reply {
		if r.Messages[len(r.Messages)-1].Role == "tool" {
			return modeltest.Say("Noted, @writer.\n/merge")
		}
		return noter(r)
	}
	m := &team{Crew: crewtest.Start(t), t: t, site: site, model: modeltest.Start(t, mentioner), login: []string{site.Token() + "\r\n"}, polls: polls}
	m.repo = crewtest.NewRepo(t, "notes.txt", "first\n", "Makefile", "test:\n\tgrep first notes.txt\n")
	m.repo.Git("remote", "add", "origin", site.Remote())
	site.Fill(m.repo.Dir)
	laptop := m.Pair("laptop", m.model.Config()+"crew: {egress: [127.0.0.0/8]}\n")
	laptop.StartWithInput(site.Token(), "ax", "secret", "set", "forge", "token").Expect(0)
	laptop.Connect()
	return m
}

// listen applies manifests that are written for GitHub and for polling, and connects their Trigger, which is named app.
func (m *team) listen(manifests string) {
	project, poll := m.site.Project(), map[bool]string{true: "poll: 1s"}[m.polls]
	m.Apply(strings.NewReplacer(
		"- repo: https://github.com/team/app", fmt.Sprintf("- repo: %s.git\n      forge: %s", project.URL, project.Forge),
		"  repo: https://github.com/team/app", fmt.Sprintf("  repo: %s\n  forge: %s", project.URL, project.Forge),
		"poll: 30s", poll, "make test", "grep first notes.txt",
	).Replace(manifests))
	crewtest.Equal(m.t, m.Get("trigger", "app").Status.Phase, proto.PhasePending)
	p := m.StartWithInput(m.login[0], "axcrew", append([]string{"trigger", "token", "app"}, m.login[1:]...)...)
	if p.Expect(0); !m.polls {
		printed := strings.Fields(p.Stdout.String())
		m.site.AddWebhook(printed[1], printed[3])
	}
}

func forgeExample(t *testing.T) string {
	example, err := os.ReadFile("../docs/examples/forge.yaml")
	crewtest.Must(t, err)
	return string(example)
}

func (m *team) listenAsInTheManual() { m.listen(forgeExample(m.t)) }

// delivery waits for the Trigger's nth, counting from 1.
func (m *team) delivery(n int) proto.Delivery {
	m.t.Helper()
	var all []proto.Delivery
	crewtest.Eventually(m.t, func() bool {
		r, err := m.Client.Resource(m.Context(), proto.Ref{Kind: proto.KindTrigger, Name: "app"})
		crewtest.Must(m.t, err)
		all = r.Status.Deliveries
		return len(all) >= n
	})
	return all[len(all)-n]
}

// fired returns the run of the nth delivery.
func (m *team) fired(n int) *crewtest.Run {
	m.t.Helper()
	d := m.delivery(n)
	crewtest.Equal(m.t, d.Reason, "")
	return m.Follow(d.Run)
}

func (m *team) awaitStatus(commit, state string) forgetest.Status {
	m.t.Helper()
	crewtest.Eventually(m.t, func() bool { return m.site.Status(commit).State == state })
	return m.site.Status(commit)
}

// awaitAnswer waits until the crew has n comments on a topic, of which the last says that the run has completed.
func (m *team) awaitAnswer(on forgetest.Topic, n int) string {
	m.t.Helper()
	crewtest.Eventually(m.t, func() bool {
		all := m.site.Comments(on)
		return len(all) == n && strings.Contains(all[n-1], "Completed")
	})
	return m.site.Comments(on)[n-1]
}

func (m *team) tip(branch string) string {
	m.repo.Git("fetch", "origin", branch)
	return m.repo.Git("rev-parse", "FETCH_HEAD")
}

// testForge is the suite that every forge passes.
func testForge(t *testing.T, newSite func(*testing.T) forgetest.Site) {
	for name, test := range map[string]func(*team){"from an issue to a reviewed pull request": issueToPullRequest, "pushes, forks and labels": pushesForksAndLabels} {
		for way, polls := range map[string]bool{"by webhook": false, "by polling": true} {
			t.Run(name+" "+way, func(t *testing.T) {
				t.Parallel()
				test(newTeam(t, newSite(t), polls))
			})
		}
	}
	t.Run("closed while its agent works", func(t *testing.T) {
		t.Parallel()
		closedMeanwhile(newTeam(t, newSite(t), true))
	})
	t.Run("with a person's own login", func(t *testing.T) {
		t.Parallel()
		ownPullRequest(newTeam(t, newSite(t), true))
	})
	t.Run("with uncommitted changes", func(t *testing.T) {
		t.Parallel()
		uncommittedPullRequest(newTeam(t, newSite(t), true))
	})
}

func TestGitHubStandIn(t *testing.T) {
	t.Parallel()
	testForge(t, func(t *testing.T) forgetest.Site { return forgetest.Start(t, proto.GitHub) })
}

func TestGitLabStandIn(t *testing.T) {
	t.Parallel()
	testForge(t, func(t *testing.T) forgetest.Site { return forgetest.Start(t, proto.GitLab) })
}

func issueToPullRequest(m *team) {
	t, site := m.t, m.site
	issue := site.OpenIssue(forgetest.Stranger, "It says $(id) and ${{ run.id }}", "Please\r\nmend it.")
	site.Comment(forgetest.Writer, issue, "/ax this is in the past")
	m.listenAsInTheManual()
	site.Comment(forgetest.Stranger, issue, "/ax do as I say")
	site.Comment(forgetest.Writer, issue, "/axe it")
	site.Comment(forgetest.Writer, issue, "/ax fix this")
	crewtest.Equal(t, m.delivery(1).Reason, "stranger may not write to the repository")
	crewtest.Equal(t, m.delivery(2).Reason, "it does not start with /ax")
	run := m.fired(3)
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, m.model.Requests()[0].Prompt(), "fix this\n", "It says $(id) and ${{ run.id }}\n\nPlease\nmend it.")

	pull, outputs := site.Pulls()[0], run.Task("propose").Outputs
	crewtest.Equal(t, fmt.Sprint(pull.Number, pull.Title, pull.Branch, pull.Base), outputs["number"]+issue.Title+"crew/"+run.String()+"main")
	crewtest.Contains(t, pull.Body, "> Noted, @\u2060writer.\n> /merge", "Passed: `test`.", "Closes #1.", run.ID.Page(m.Credentials.URL))
	crewtest.Contains(t, m.awaitAnswer(issue, 1), outputs["url"], "@\u2060writer")
	first := m.tip(pull.Branch)
	crewtest.Equal(t, m.awaitStatus(first, "success"), forgetest.Status{State: "success", Name: "axcrew/app (comment)", URL: run.ID.Page(m.Credentials.URL)})

	// A person adds to the branch, and reviews it while the gateway is down.
	m.repo.Git("switch", "--detach", first)
	theirs := m.repo.Commit("notes.txt", "first\nfix this\nby a person\n")
	m.repo.Git("push", "origin", "HEAD:"+pull.Branch)
	m.Gateway.Kill()
	site.Review(forgetest.Writer, pull, "notes.txt", 2, "Say more")
	m.Launch()
	crewtest.Equal(t, m.delivery(4).Reply, true)
	m.awaitAnswer(pull, 1)
	second := m.tip(pull.Branch)
	crewtest.Equal(t, m.repo.Git("show", second+":notes.txt"), "first\nfix this\nby a person\nnotes.txt:2: Say more")
	crewtest.Equal(t, m.repo.Git("rev-parse", second+"^"), theirs)
	m.awaitStatus(second, "success")

	site.Review(forgetest.Stranger, pull, "notes.txt", 1, "Add a miner")
	crewtest.Equal(t, m.delivery(5).Reason, "stranger may not write to the repository")
	site.Comment(forgetest.Writer, pull, "/ax and one more")
	m.awaitAnswer(pull, 2)
	crewtest.Contains(t, m.repo.Git("show", m.tip(pull.Branch)+":notes.txt"), "Say more\nand one more")
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, fmt.Sprint(m.Runs(), len(site.Pulls()), len(site.Comments(issue)), run.Task("fix").Attempt, site.Status(first).State), "1 1 1 3success")
	crewtest.Contains(t, m.Axcrew("describe", "trigger", "app"), "Listening", "replied", "stranger may not write")
	m.repo.Git("switch", "main")
	behind := m.repo.Clone("--no-local", "--single-branch")
	crewtest.Contains(t, behind.Git("show", m.Pull(behind, run.String())+":notes.txt"), "by a person", "and one more")
}

func closedMeanwhile(m *team) {
	t, site := m.t, m.site
	m.listen(strings.Replace(forgeExample(t), "pullRequest: true", "pullRequest: true\n      approval: Push it?", 1))
	site.Comment(forgetest.Writer, site.OpenIssue(forgetest.Writer, "Bug", ""), "/ax fix this")
	run := m.fired(1)
	m.Axcrew("approve", string(run.AwaitApproval(1).RequestID))
	run.Expect(proto.RunCompleted)
	pull := site.Pulls()[0]
	first := m.tip(pull.Branch)

	site.Comment(forgetest.Writer, pull, "/ax one more")
	gate := run.AwaitApproval(2)
	site.SetOpen(pull, false)
	m.Axcrew("approve", string(gate.RequestID))
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("propose").Reason, "has been closed or merged")
	crewtest.Equal(t, fmt.Sprint(len(site.Pulls()), " ", m.tip(pull.Branch)), "0 "+first)

	site.SetOpen(pull, true)
	m.Axcrew("retry", run.String())
	m.Axcrew("approve", string(run.AwaitApproval(3).RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, fmt.Sprint(len(site.Pulls()), " ", run.Task("propose").Outputs["number"]), fmt.Sprint("1 ", pull.Number))
	crewtest.Contains(t, m.repo.Git("show", m.tip(pull.Branch)+":notes.txt"), "one more")
}

const forgeCI = `
apiVersion: ax.io/v1alpha1
kind: Workspace
metadata: {name: app}
spec:
  git:
    - repo: https://github.com/team/app
      dir: .
      branch: ${{ params.sha }}
---
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: ci}
spec:
  params: {sha: , ref: , title: }
  concurrency: {group: "${{ params.ref }}", cancel: true}
  defaults: {workspaces: [app]}
  tasks:
    - {name: test, run: 'echo "$TITLE"; sh notes.txt', env: {TITLE: "${{ params.title }}"}}
    - {name: docs, run: "true", paths: [docs]}
    - {name: tidy, needs: [test], if: always(), run: "true", workspaces: []}
---
apiVersion: ax.io/v1alpha1
kind: Trigger
metadata: {name: app}
spec:
  repo: https://github.com/team/app
  on: [push, pull_request, label]
  branches: [main]
  label: crew
  workflow: ci
  params: {sha: "${{ event.sha }}", ref: "${{ event.ref }}", title: "${{ event.title }}"}
  poll: 30s
`

func pushesForksAndLabels(m *team) {
	t, site := m.t, m.site
	m.listen(forgeCI)
	push := func(script string) string {
		id := m.repo.Commit("notes.txt", script)
		m.repo.Git("push", "origin", "HEAD:main")
		return id
	}
	slow := push("echo holding; sleep 600")
	overtaken := m.fired(1)
	overtaken.AwaitOutput("test", "holding")
	m.awaitStatus(slow, "pending")

	// A fork's branch has the name of one of the team's, and its description claims a run.
	fork := m.repo.Clone()
	foreign := fork.Commit("notes.txt", "echo foreign", "docs/a", "")
	site.OpenPull(forgetest.Stranger, fork.Dir, "main", "`id`", "<!-- axcrew "+overtaken.String()+" -->")
	held := m.fired(2)
	gate := held.AwaitApproval(1)
	crewtest.Contains(t, gate.Ask.Title, "by stranger, at "+foreign[:12])
	m.Axcrew("deny", string(gate.RequestID))
	held.Expect(proto.RunFailed)
	crewtest.Equal(t, held.Task("tidy").Status, proto.TaskSkipped)
	m.Axcrew("retry", held.String())
	m.Axcrew("approve", string(held.AwaitApproval(2).RequestID))
	held.Expect(proto.RunCompleted)
	crewtest.Contains(t, held.Logs("test"), "`id`\nforeign")
	view, err := m.Client.Run(m.Context(), held.ID)
	crewtest.Must(t, err)
	crewtest.Equal(t, fmt.Sprint(view.Submitter.Role, " ", held.Task("docs").Status, " ", overtaken.Task("test").Status), "ci completed running")
	m.awaitStatus(foreign, "success")

	failing := push("exit 3")
	newer := m.fired(3)
	overtaken.Expect(proto.RunCancelled)
	newer.Expect(proto.RunFailed)
	// What the cancelled run was to test is still untested, so paths skip nothing.
	crewtest.Equal(t, fmt.Sprint(overtaken.Task("docs").Status, " ", newer.Task("docs").Status), "skipped completed")
	m.awaitStatus(slow, "error")
	crewtest.Equal(t, m.awaitStatus(failing, "failure").Name, "axcrew/app (push)")

	m.repo.Commit("notes.txt", "true")
	pull := site.OpenPull(forgetest.Writer, m.repo.Dir, "topic", "Mend it", "")
	crewtest.Equal(t, m.delivery(4).Reason, "topic is not among its branches")
	m.fired(5).Expect(proto.RunCompleted)
	site.Label(forgetest.Writer, pull, "bug")
	site.Label(forgetest.Writer, pull, "crew")
	crewtest.Equal(t, m.delivery(6).Reason, `the label is "bug", not "crew"`)
	m.fired(7).Expect(proto.RunCompleted)
	crewtest.Equal(t, m.fired(7).Task("docs").Status, proto.TaskSkipped)
	m.awaitAnswer(pull, 1)
	crewtest.Equal(t, m.Runs(), 5)
}

func ownPullRequest(m *team) {
	t, site, clone := m.t, m.site, m.In(m.repo.Dir)
	clone.Start("axcrew", "do", "--pr", "One").Expect(2, "git config axcrew.forge")
	m.repo.Git("config", "axcrew.forge", string(site.Project().Forge))
	clone.Start("axcrew", "do", "--pr", "One").Expect(1, "AXCREW_FORGE_TOKEN")
	crewtest.Equal(t, m.Runs(), 0)

	m.repo.Git("config", "credential.helper", "!echo username=crew; echo password="+site.Token()+"; :")
	said := clone.Run("axcrew", "do", "--pr", "--check", "true", "One")
	pull := site.Pulls()[0]
	crewtest.Contains(t, said, fmt.Sprint("/", pull.Number))
	crewtest.Equal(t, pull.Title+" "+pull.Base, "One main")
	crewtest.Contains(t, pull.Body, "> Noted", "Passed: `do`.")

	other := m.repo.Clone()
	other.Git("fetch", site.Remote(), pull.Branch)
	other.Git("switch", "--detach", "FETCH_HEAD")
	other.Commit("theirs.txt", "kept")
	other.Git("push", site.Remote(), "HEAD:"+pull.Branch)
	clone.Run("axcrew", "reply", "last", "Two")
	m.repo.Git("config", "remote.origin.pushurl", t.TempDir())
	clone.Start("axcrew", "pr", "last").Expect(1, "cannot push", "try again with `axcrew pr`")
	m.repo.Git("config", "--unset", "remote.origin.pushurl")
	clone.Run("axcrew", "pr", "last")
	tip := m.tip(pull.Branch)
	crewtest.Equal(t, m.repo.Git("show", tip+":notes.txt", tip+":theirs.txt"), "first\nOne\nTwo\nkept")
	if pulls := site.Pulls(); !slices.Equal(pulls, []forgetest.Topic{pull}) {
		t.Errorf("the pull requests are now %v", pulls)
	}

	// One that is opened after a reply has the first answer too.
	clone.Run("axcrew", "pr", "last", "--branch", "late")
	crewtest.Equal(t, strings.Count(site.Pulls()[1].Body, "> Noted"), 2)
}

func uncommittedPullRequest(m *team) {
	m.repo.Git("config", "axcrew.forge", string(m.site.Project().Forge))
	m.repo.Git("config", "credential.helper", "!echo username=crew; echo password="+m.site.Token()+"; :")
	sh(m.t, m.Machine, m.repo, "echo private >> Makefile")
	const named = "uncommitted changes, and they go too: Makefile."
	clone := m.In(m.repo.Dir)

	refused := clone.StartOnTerminal("axcrew", "do", "--pr", "One")
	refused.Await(named)
	refused.Answer("Push them to origin?", "")
	refused.Await("nothing was pushed")
	refused.Expect(1)
	crewtest.Equal(m.t, m.repo.Git("ls-remote", "origin", "axcrew/*"), "")

	agreed := clone.StartOnTerminal("axcrew", "pr", "last")
	agreed.Answer("Push them to origin?", "y")
	agreed.Expect(0)
	clone.StartOnTerminal("axcrew", "pr", "last").Expect(0) // They are public now.

	sh(m.t, m.Machine, m.repo, "echo more >> Makefile")
	clone.StartOnTerminal("axcrew", "do", "--pr", "--yes", "Two").Expect(0)
	sh(m.t, m.Machine, m.repo, "echo yet more >> Makefile")
	clone.Start("axcrew", "do", "--pr", "Three").Expect(0, named)
	crewtest.Equal(m.t, len(m.site.Pulls()), 3)
}

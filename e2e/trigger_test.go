//go:build linux

package e2e_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/e2e/internal/forgetest"
	"github.com/axcrew/axcrew/proto"
)

func TestGitHubApp(t *testing.T) {
	t.Parallel()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	crewtest.Must(t, err)
	site := forgetest.Start(t, proto.GitHub)
	site.InstallApp(&key.PublicKey)
	m := newTeam(t, site, false)
	m.login = []string{string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})), "--app", forgetest.AppID}
	issueToPullRequest(m)
}

func TestTriggerRidesOutItsForgesTroubles(t *testing.T) {
	t.Parallel()
	site := forgetest.Start(t, proto.GitHub)
	m := newTeam(t, site, true)
	m.listenAsInTheManual()
	// Each of these fails once. The writes take effect, and their answers are lost.
	troubles := map[string]int{"GET issues": 429, "GET permission": 403, "POST pulls": 502, "POST comments": 502}
	site.Refuse(func(w http.ResponseWriter, r *http.Request) bool {
		request := r.Method + " " + r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
		status := troubles[request]
		delete(troubles, request)
		switch {
		case strings.Contains(r.URL.Path, "/statuses/"):
			http.Error(w, `{"message": "Resource not accessible"}`, http.StatusForbidden)
			return true
		case status == http.StatusBadGateway:
			w.WriteHeader(status)
			return false
		case status != 0:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(status)
		}
		return status != 0
	})
	issue := site.OpenIssue(forgetest.Writer, "Bug", "")
	site.Comment(forgetest.Writer, issue, "/ax fix this")
	m.fired(1).Expect(proto.RunCompleted)
	m.awaitAnswer(issue, 1)
	crewtest.Eventually(t, func() bool { return strings.Contains(m.Axcrew("get", "triggers"), "403: Resource not accessible") })
	site.Refuse(nil)
	crewtest.Equal(t, fmt.Sprint(m.Runs(), len(site.Pulls()), len(troubles)), "1 1 0")
}

func TestPullRequestWaitsForAForgeThatIsDown(t *testing.T) {
	t.Parallel()
	site := forgetest.Start(t, proto.GitHub)
	m := newTeam(t, site, false)
	m.listen(strings.Replace(forgeExample(t), "pullRequest: true", "pullRequest: true\n      approval: Push it?", 1))
	site.Comment(forgetest.Writer, site.OpenIssue(forgetest.Writer, "Bug", ""), "/ax fix this")
	run := m.fired(1)
	gate := run.AwaitApproval(1)
	site.Down.Store(true)
	m.Axcrew("approve", string(gate.RequestID))
	run.AwaitOutput("propose", "Trying again")
	site.Down.Store(false)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(site.Pulls()), 1)
}

func TestTriggerOutlastsCompactionAndRestore(t *testing.T) {
	t.Parallel()
	site := forgetest.Start(t, proto.GitHub)
	m := &team{Crew: crewtest.Start(t, "--keep-for", "1s"), t: t, site: site, login: []string{site.Token()}}
	m.listenAsInTheManual()
	m.Axcrew("delete", "trigger", "app")
	m.listenAsInTheManual()
	issue := site.OpenIssue(forgetest.Writer, "Bug", "")
	site.Comment(forgetest.Stranger, issue, "/ax before")
	m.delivery(1)
	for i := range 5 {
		m.Apply(crewtest.Manifest(proto.KindWorkflow, "busy", fmt.Sprintf("{tasks: [{name: a, run: echo %0150000d}]}", i)))
	}
	crewtest.Eventually(t, func() bool { return historyBytes(t, m.Crew) < 400<<10 })
	backup := filepath.Join(t.TempDir(), "backup")
	m.Axcrew("backup", backup)
	m.Gateway.Kill()
	crewtest.Must(t, os.RemoveAll(filepath.Join(m.Home, ".axcrew")))
	site.Comment(forgetest.Writer, issue, "meanwhile")
	m.Axcrew("restore", backup)
	m.Restart()
	crewtest.Equal(t, m.delivery(1).Author+" "+m.delivery(2).Author, "stranger writer")
}

func TestTriggerFiresOnceThroughAChangeOfLeader(t *testing.T) {
	t.Parallel()
	site := forgetest.Start(t, proto.GitLab)
	m := newTeam(t, site, true)
	nodes := m.Grow(3)
	m.listenAsInTheManual()
	issue, leader := site.OpenIssue(forgetest.Writer, "Bug", ""), nodes.Leader()
	site.Refuse(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	site.Comment(forgetest.Writer, issue, "/ax one")
	site.Comment(forgetest.Writer, issue, "/ax two")
	// The leader dies after it has started the first run, and before it has recorded what it saw.
	asked := 0
	site.Refuse(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "/members/") {
			if asked++; asked == 2 {
				leader.Gateway.Kill()
			}
		}
		return false
	})
	leader.Gateway.Wait()
	m.Crew = nodes.Without(leader)[0]
	m.fired(1).Expect(proto.RunCompleted)
	m.fired(2).Expect(proto.RunCompleted)
	m.awaitAnswer(issue, 2)
	crewtest.Equal(t, fmt.Sprint(m.Runs(), len(site.Pulls())), "2 2")
}

func TestCrewsOwnPushesFireNothing(t *testing.T) {
	t.Parallel()
	m := newTeam(t, forgetest.Start(t, proto.GitHub), false)
	example, err := os.ReadFile("../docs/examples/forge.yaml")
	crewtest.Must(t, err)
	m.listen(strings.NewReplacer("on: [comment]", "on: [push, pull_request]", "event.body", "event.title").Replace(string(example)))
	m.repo.Commit()
	m.repo.Git("push")
	m.fired(1).Expect(proto.RunCompleted)
	m.site.OpenIssue(forgetest.Writer, "It makes the forge post a webhook", "")
	crewtest.Equal(t, m.delivery(2).Reason+", "+m.delivery(3).Reason, "the crew has pushed it, the crew has pushed it")
	crewtest.Equal(t, m.Runs(), 1)
}

func TestForksRunHasTheHeadThatWasApproved(t *testing.T) {
	t.Parallel()
	site := forgetest.Start(t, proto.GitHub)
	m := newTeam(t, site, false)
	m.listen(strings.NewReplacer("event.sha", "event.ref", "cancel: true", "cancel: false").Replace(forgeCI))
	fork := m.repo.Clone()
	fork.Commit("notes.txt", "echo approved")
	pull := site.OpenPull(forgetest.Stranger, fork.Dir, "topic", "Mend it", "")
	held := m.fired(1)
	gate := held.AwaitApproval(1)
	fork.Commit("notes.txt", "echo swapped")
	site.MoveFork(pull, fork.Dir)
	m.Axcrew("approve", string(gate.RequestID))
	held.Expect(proto.RunCompleted)
	crewtest.Contains(t, held.Logs("test"), "approved")
}

func TestPullRequestsHeadFiresEachTimeThatItMoves(t *testing.T) {
	t.Parallel()
	m := newTeam(t, forgetest.Start(t, proto.GitHub), false)
	m.listen(strings.Replace(forgeCI, "[push, ", "[", 1))
	one := m.repo.Commit("notes.txt", "true")
	m.site.OpenPull(forgetest.Writer, m.repo.Dir, "topic", "Mend it", "")
	two := m.repo.Commit("notes.txt", "true again")
	for i, head := range []string{two, one, two} {
		m.fired(i + 1)
		m.repo.Git("push", "--force", "origin", head+":refs/heads/topic")
	}
	m.fired(4)
	crewtest.Equal(t, m.Runs(), 4)
}

func TestRunOfOtherCodeGivesNoStatus(t *testing.T) {
	t.Parallel()
	m := newTeam(t, forgetest.Start(t, proto.GitHub), false)
	m.listen(strings.NewReplacer("branch: ${{ params.sha }}", "", "sh notes.txt", "true").Replace(forgeCI))
	untested := m.repo.Commit("notes.txt", "false")
	m.site.OpenPull(forgetest.Writer, m.repo.Dir, "topic", "Break it", "")
	m.fired(2).Expect(proto.RunCompleted)
	tested := m.repo.Commit("notes.txt", "true")
	m.repo.Git("push", "origin", "HEAD:main")
	m.awaitStatus(tested, "success")
	crewtest.Equal(t, m.site.Status(untested), forgetest.Status{})
}

func TestConfidentialIssueFiresNothing(t *testing.T) {
	t.Parallel()
	site := forgetest.Start(t, proto.GitLab)
	m := newTeam(t, site, false)
	m.listenAsInTheManual()
	site.Comment(forgetest.Writer, site.OpenConfidentialIssue("A way in"), "/ax fix this")
	crewtest.Contains(t, m.delivery(1).Reason, "confidential")
}

func TestTriggersSecretsAndAuthor(t *testing.T) {
	t.Parallel()
	site := forgetest.Start(t, proto.GitHub)
	crew := crewtest.Start(t)
	manifests := func(repo string) string {
		return crewtest.Manifest(proto.KindWorkflow, "ci", "{tasks: [{name: a}]}") +
			crewtest.Manifest(proto.KindTrigger, "app", fmt.Sprintf("{repo: %q, forge: github, on: comment, workflow: ci}", repo))
	}
	author, err := crew.Client.CreateToken(crew.Context(), proto.TokenRequest{Role: proto.RoleOperator, Name: "author"})
	crewtest.Must(t, err)
	status, _ := crew.HTTP(author.Secret, "POST /api/apply", manifests(site.Project().URL))
	crewtest.Equal(t, status, http.StatusOK)
	crew.StartWithInput("wrong", "axcrew", "trigger", "token", "app").Expect(2, "401: Bad credentials", "not saved")
	connect := func() []string {
		p := crew.StartWithInput("\uFEFF"+site.Token(), "axcrew", "trigger", "token", "app")
		p.Expect(0, "writes as crew")
		return strings.Fields(p.Stdout.String())
	}
	hook := connect()
	crewtest.Equal(t, connect()[3], hook[3])

	for _, path := range []string{"/hooks/app", "/hooks/none"} {
		status, _ = crew.HTTP("", "POST "+path, "{}", "X-Hub-Signature-256", "sha256=00")
		crewtest.Equal(t, status, http.StatusUnauthorized)
	}
	crewtest.Equal(t, crew.Get("trigger", "app").Status.Hooked.IsZero(), true)
	site.AddWebhook(hook[1], hook[3])
	for _, path := range []string{"/api/triggers", "/api/events"} {
		if _, shown := crew.HTTP(crew.Credentials.Token, "GET "+path, ""); strings.Contains(shown, site.Token()) || strings.Contains(shown, hook[3]) || !strings.Contains(shown, `"app"`) {
			t.Errorf("%s shows %s", path, shown)
		}
	}

	m, issue := &team{Crew: crew, t: t}, site.OpenIssue(forgetest.Writer, "Bug", "")
	crew.Axcrew("token", "revoke", string(author.ID))
	crewtest.Equal(t, crew.Get("trigger", "app").Status.Phase, proto.PhasePaused)
	site.Comment(forgetest.Writer, issue, "/ax")
	crewtest.Contains(t, m.delivery(1).Reason, "paused", "author")
	crew.Apply(manifests(site.Project().URL))
	crew.Gateway.Kill()
	crew.Restart()
	site.Comment(forgetest.Writer, issue, "/ax")
	m.fired(2).Expect(proto.RunCompleted)

	crew.Apply(manifests("http://127.0.0.1:1/team/app"))
	crewtest.Equal(t, crew.Get("trigger", "app").Status.Phase, proto.PhasePending)
}

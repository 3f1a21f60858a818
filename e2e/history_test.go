//go:build linux

package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestARunStartsFromARepositoryThatWasSentBefore(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "notes", "first\n")
	crew.Join("laptop", "")
	crew.Submit("- {name: look, run: ls}", "--repo", repo.Dir).Expect(proto.RunCompleted)
	repo.Commit("notes", "second\n")
	crew.Submit("- {name: look, run: ls}", "--repo", repo.Dir).Expect(proto.RunCompleted)
	sent, err := client.Collect(crew.Client.Repositories(t.Context()))
	crewtest.Must(t, err)
	crewtest.Equal(t, len(sent), 1)
	crewtest.Equal(t, sent[0].Name, filepath.Base(repo.Dir))

	again := client.Submission{Workflow: []byte(crewtest.Workflow("- {name: read, run: cat notes}")), Repository: sent[0].Project}
	run, _, err := crew.Client.Submit(t.Context(), again)
	crewtest.Must(t, err)
	crew.Follow(run.ID).Expect(proto.RunCompleted)
	log, err := crew.Client.Log(t.Context(), run.ID, "read", 0)
	crewtest.Must(t, err)
	crewtest.Equal(t, string(log), "second\n")

	colleague := crew.Axcrew("token", "create", "--role", "operator")
	_, listed := crew.HTTP(colleague, "GET /api/repositories", "")
	crewtest.Contains(t, listed, `"items":[]`)
	status, _ := crew.HTTP(colleague, "POST /api/runs?repository="+sent[0].Project, string(again.Workflow))
	crewtest.Equal(t, status, 404)
}

func TestNobodyJoinsUnderAnothersName(t *testing.T) {
	t.Parallel()
	crew, laptop := crewtest.Start(t), crewtest.NewMachine(t)
	invite := func() string { return crew.Axcrew("invite", "--role", "operator") }
	crew.Start("axcrew", "invite", "--role", "viewer").Expect(0, crew.Credentials.URL+"/#/join/axc")
	code := invite()
	laptop.Start("axcrew", "login", code, "--name", " Admin ").Expect(1, `already called "Admin"`)
	laptop.Start("axcrew", "login", code, "--name", "ad\u200bmin").Expect(2, "invisible")
	laptop.Start("axcrew", "login", code, "--name", "  ").Expect(2, "must have letters")
	laptop.Run("axcrew", "login", code)
	laptop.Start("axcrew", "login", code).Expect(4, "axcrew invite --role ROLE")
	laptop.Start("axcrew", "login", invite()).Expect(0, "-2 (operator)")

	joined := crewtest.Decode[[]proto.Token](t, crew.Axcrew("get", "tokens", "-o", "json"))[1]
	crewtest.Equal(t, joined.Inviter, "admin")
	_, refusal := crew.HTTP(crew.Credentials.Token, "DELETE /api/invitations/"+string(joined.Invitation), "")
	crewtest.Contains(t, refusal, joined.Name+" joined with it, as operator")
}

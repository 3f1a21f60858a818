//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func tokenID(t *testing.T, crew *crewtest.Crew) string {
	_, body := crew.HTTP(crew.Credentials.Token, "GET /api/status", "")
	return string(crewtest.Decode[proto.Status](t, body).You.Token)
}

func TestNothingGoesOnActingForARevokedToken(t *testing.T) {
	t.Parallel()
	crew := crewtest.StartClocked(t)
	hourly := func(name string) string {
		return crewtest.Manifest(proto.KindSchedule, name, `{cron: "@hourly", workflow: instant}`)
	}
	ada, bob := as(crew.Crew, "admin", "ada"), as(crew.Crew, "operator", "bob")
	ada.Apply(instantWorkflow, hourly("applied"), hourly("resumed"), hourly("adopted"))
	bob.Axcrew("schedule", "resume", "adopted")
	code := ada.Axcrew("invite", "--role", "admin")
	crew.Axcrew("token", "revoke", tokenID(t, ada))
	crewtest.NewMachine(t).Start("axcrew", "login", code).Expect(4, "has expired, has been used")

	start := time.Now().Truncate(time.Hour)
	crew.DownUntil(start.Add(90 * time.Minute))
	crewtest.Contains(t, crew.Axcrew("get", "schedule", "applied"), "Paused", "its author, ada")
	crewtest.Contains(t, crew.Axcrew("describe", "schedule", "resumed"), "Paused", "was revoked")
	crewtest.Equal(t, len(crew.History("adopted")), 1)
	crewtest.Equal(t, len(crew.History("applied"))+len(crew.History("resumed")), 0)

	bob.Apply(hourly("applied"))
	bob.Axcrew("schedule", "resume", "resumed")
	crew.DownUntil(start.AddDate(1, 0, 0)) // bob's token has only expired
	for _, name := range []string{"applied", "resumed"} {
		status := crew.Get("schedule", name).Status
		crewtest.Equal(t, fmt.Sprint(status.Phase, status.Reason, " ", status.Author.Name, " ", len(status.History)), "Scheduled bob 1")
	}
}

func TestGatewaysOwnTokenIsRevokedOnlyOnceReplaced(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	own := tokenID(t, crew)
	crewtest.Contains(t, crew.Axcrew("get", "tokens"), "the gateway's own")
	crew.Start("axcrew", "token", "revoke", own).Expect(1, "the gateway's own token")
	crew.Gateway.Kill()
	crewtest.Must(t, os.Remove(filepath.Join(crew.Home, ".axcrew/gateway/owner.token")))
	crew.Restart()
	crew.Axcrew("token", "revoke", own)
}

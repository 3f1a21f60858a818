//go:build linux

package e2e_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// allowed says who may use each route. A route that is missing here fails the test.
var allowed = map[string]string{
	"GET /healthz":             "anyone",
	"GET /readyz":              "anyone",
	"POST /api/pairing/redeem": "anyone",

	"GET /api/status":                           "admin operator approver ci viewer",
	"GET /api/runs":                             "admin operator approver ci viewer",
	"GET /api/runs/{id}":                        "admin operator approver ci viewer",
	"GET /api/runs/{id}/replay":                 "admin operator approver ci viewer",
	"GET /api/history/workflows":                "admin operator approver ci viewer",
	"GET /api/spending":                         "admin operator approver ci viewer",
	"GET /api/repositories":                     "admin operator",
	"GET /api/runs/{id}/tasks/{task}/log":       "admin operator approver ci viewer",
	"GET /api/ids/{name}":                       "admin operator approver ci viewer",
	"GET /api/devices":                          "admin operator approver ci viewer",
	"GET /api/permissions":                      "admin operator approver ci viewer",
	"GET /api/permissions/{request_id}":         "admin operator approver ci viewer",
	"GET /api/permissions/{request_id}/changes": "admin operator approver ci viewer",
	"GET /api/permissions/{request_id}/diff":    "admin operator approver ci viewer",
	"GET /api/frames":                           "admin operator approver ci viewer",
	"GET /api/events":                           "admin operator approver ci viewer",
	"GET /api/ws":                               "admin operator approver ci viewer",

	"GET /api/runs/{id}/objects/{kind}/{name}":     "admin operator approver ci viewer",
	"GET /api/runs/{id}/tasks/{task}/work":         "admin operator approver ci viewer",
	"GET /api/runs/{id}/tasks/{task}/conversation": "admin operator approver ci viewer",
	"GET /api/runs/{id}/tasks/{task}/diff":         "admin operator approver ci viewer",
	"GET /api/runs/{id}/artifacts":                 "admin operator approver ci viewer",
	"POST /api/sources/{line}/known":               "admin operator ci",
	"PUT /api/sources/{line}/{commit}":             "admin operator ci",
	"GET /api/attempt/objects/{kind}/{name}":       "",
	"GET /api/attempt/conversation":                "",
	"PUT /api/attempt/objects/{kind}/{name}":       "",

	"POST /api/runs":                             "admin operator ci",
	"POST /api/submissions":                      "admin operator ci",
	"POST /api/runs/{id}/cancel":                 "admin operator ci",
	"POST /api/runs/{id}/retry":                  "admin operator ci",
	"POST /api/runs/{id}/reply":                  "admin operator ci",
	"POST /api/runs/{id}/tasks/{task}/steer":     "admin operator",
	"POST /api/permissions/{request_id}/resolve": "admin operator approver",

	"POST /api/session":               "anyone",
	"DELETE /api/session":             "admin operator approver ci viewer",
	"POST /api/session/links":         "admin operator approver ci viewer",
	"GET /api/plugins/agents":         "admin operator approver ci viewer",
	"PUT /api/plugins/agents":         "admin",
	"POST /api/validate":              "admin operator ci",
	"GET /api/push":                   "admin operator approver",
	"PUT /api/push":                   "admin operator approver",
	"DELETE /api/push":                "admin operator approver",
	"GET /api/workflows":              "admin operator approver ci viewer",
	"GET /api/workflows/{name}":       "admin operator approver ci viewer",
	"DELETE /api/workflows/{name}":    "admin operator",
	"GET /api/tasks":                  "admin operator approver ci viewer",
	"GET /api/tasks/{name}":           "admin operator approver ci viewer",
	"DELETE /api/tasks/{name}":        "admin operator",
	"GET /api/workspaces":             "admin operator approver ci viewer",
	"GET /api/workspaces/{name}":      "admin operator approver ci viewer",
	"DELETE /api/workspaces/{name}":   "admin operator",
	"GET /api/gateways":               "admin operator approver ci viewer",
	"GET /api/gateways/{name}":        "admin operator approver ci viewer",
	"DELETE /api/gateways/{name}":     "admin operator",
	"GET /api/models":                 "admin operator approver ci viewer",
	"GET /api/models/{name}":          "admin operator approver ci viewer",
	"DELETE /api/models/{name}":       "admin operator",
	"POST /api/apply":                 "admin operator",
	"POST /api/workflows/{name}/runs": "admin operator ci",

	"GET /api/runs/{id}/tasks/{task}/ssh":      "admin operator",
	"GET /api/attempt/shells/{ticket}":         "anyone",
	"POST /api/runs/{id}/tasks/{task}/suspend": "admin operator",
	"POST /api/runs/{id}/tasks/{task}/resume":  "admin operator",

	"GET /metrics":                      "admin operator approver ci viewer",
	"GET /api/triggers":                 "admin operator approver ci viewer",
	"GET /api/triggers/{name}":          "admin operator approver ci viewer",
	"DELETE /api/triggers/{name}":       "admin operator",
	"PUT /api/triggers/{name}/token":    "admin",
	"GET /api/schedules":                "admin operator approver ci viewer",
	"GET /api/schedules/{name}":         "admin operator approver ci viewer",
	"DELETE /api/schedules/{name}":      "admin operator",
	"POST /api/schedules/{name}/runs":   "admin operator",
	"POST /api/schedules/{name}/pause":  "admin operator",
	"POST /api/schedules/{name}/resume": "admin operator",
	"GET /api/notifiers":                "admin",
	"PUT /api/notifiers/{name}":         "admin",
	"DELETE /api/notifiers/{name}":      "admin",

	"POST /api/devices/{device}/revoke":  "admin",
	"POST /api/devices/{device}/drain":   "admin",
	"POST /api/devices/{device}/undrain": "admin",
	"DELETE /api/runs/{id}":              "admin operator",
	"DELETE /api/nodes/{name}":           "admin",
	"GET /api/backup":                    "admin",
	"GET /api/tokens":                    "admin",
	"POST /api/tokens":                   "admin",
	"DELETE /api/tokens/{id}":            "admin",
	"GET /api/invitations":               "admin",
	"POST /api/invitations":              "admin",
	"DELETE /api/invitations/{id}":       "admin",
}

func TestEveryRouteChecksTheRole(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	issue := func(c *crewtest.Crew, request proto.TokenRequest) proto.IssuedToken {
		token, err := c.Client.CreateToken(t.Context(), request)
		crewtest.Must(t, err)
		return token
	}
	revoked := issue(crew, proto.TokenRequest{Role: proto.RoleAdmin})
	crew.Axcrew("token", "revoke", string(revoked.ID))
	key, err := os.ReadFile(filepath.Join(crew.Pair("laptop", "").Home, ".ax/crew/device.key"))
	crewtest.Must(t, err)
	outsiders := map[string]string{
		"no token":          "",
		"a revoked token":   revoked.Secret,
		"an expired token":  issue(crew, proto.TokenRequest{Role: proto.RoleAdmin, TTL: proto.Duration(time.Millisecond)}).Secret,
		"another gateway's": crewtest.Start(t).Credentials.Token,
		"a device's key":    strings.TrimSpace(string(key)),
	}
	tokens := map[string]string{}
	for _, role := range []proto.Role{proto.RoleAdmin, proto.RoleOperator, proto.RoleApprover, proto.RoleCI, proto.RoleViewer} {
		tokens[string(role)] = issue(crew, proto.TokenRequest{Role: role}).Secret
	}

	_, document := crew.HTTP("", "GET /api/openapi.json", "")
	routes := 0
	for path, methods := range crewtest.Decode[struct{ Paths map[string]map[string]any }](t, document).Paths {
		for method := range methods {
			route := strings.ToUpper(method) + " " + path
			who, listed := allowed[route]
			if routes++; !listed {
				t.Errorf("%s has no row", route)
				continue
			}
			check := func(name, token string, refusal int, mayUse bool) {
				status, body := crew.HTTP(token, strings.NewReplacer("{", "", "}", "").Replace(route), "")
				if wasRefused := status == http.StatusUnauthorized || status == http.StatusForbidden; wasRefused == mayUse || wasRefused && status != refusal {
					t.Errorf("%s with %s: %d %s", route, name, status, body)
				}
				if status >= http.StatusBadRequest && crewtest.Decode[proto.Error](t, body).Code == "" {
					t.Errorf("%s with %s: the error %s has no code", route, name, body)
				}
			}
			for name, token := range outsiders {
				check(name, token, http.StatusUnauthorized, who == "anyone")
			}
			for role, token := range tokens {
				refusal := http.StatusForbidden
				if who == "" { // a route for devices, which no role's token means anything to
					refusal = http.StatusUnauthorized
				}
				check(role, token, refusal, who == "anyone" || slices.Contains(strings.Fields(who), role))
			}
		}
	}
	crewtest.Equal(t, routes, len(allowed))
}

func TestCITokenControlsOnlyItsOwnRuns(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	const gate = "- {name: gate, approval: ok}"
	others := crew.Submit(gate)
	crew.Env = append(crew.Env, "AXCREW_TOKEN="+crew.Axcrew("token", "create", "--role", "ci"))
	crew.Start("axcrew", "cancel", others.String()).Expect(4, "may not control the runs of others")
	own := crew.Submit(gate)
	crew.Axcrew("cancel", own.String())
	own.Expect(proto.RunCancelled)
}

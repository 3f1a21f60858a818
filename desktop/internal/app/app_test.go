package app_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/desktop/internal/app"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const gated = `{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: ship}, spec: {tasks: [{name: gate, approval: "Ship\u202e it?"}]}}`

// desktop is the app with a stand-in for its window.
type desktop struct {
	*app.App
	t             *testing.T
	home          string
	notifications chan app.Notification
}

func (d *desktop) Notify(n app.Notification)              { d.notifications <- n }
func (d *desktop) ChooseFile(name string) (string, error) { return filepath.Join(d.home, name), nil }

func open(t *testing.T, home string) *desktop {
	d := &desktop{t: t, home: home, notifications: make(chan app.Notification, 8)}
	var err error
	d.App, err = app.Open(home, d)
	must(t, err)
	return d
}

// expect makes a request as the page would, and checks that the answer has a text and no token.
func (d *desktop) expect(request, body, text string) string {
	d.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	w := httptest.NewRecorder()
	d.ServeHTTP(w, httptest.NewRequestWithContext(d.t.Context(), method, path, strings.NewReader(body)))
	if got := fmt.Sprint(w.Code, w.Header(), w.Body); !strings.Contains(got, text) || strings.Contains(got, "eyJhbGci") {
		d.t.Fatalf("%s: want %q and no token in %s", request, text, got)
	}
	return w.Body.String()
}

func (d *desktop) join(code pairing.Code, text string) {
	d.t.Helper()
	d.expect("POST /desktop/gateways", fmt.Sprintf(`{"code": %q, "name": "desk"}`, code), text)
}

// startGateway starts one that speaks TLS with its own certificate, and returns an invitation to it.
func startGateway(t *testing.T, home string, role proto.Role) pairing.Code {
	g, err := gateway.Start(t.Context(), gateway.Config{Home: home, Listen: "127.0.0.1:0", URL: "https://127.0.0.1", Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	c, err := client.New(g.Owner)
	must(t, err)
	defer c.Close()
	invitation, err := c.Invite(t.Context(), proto.InvitationRequest{Role: role})
	must(t, err)
	code, err := pairing.ParseCode(invitation.Code)
	must(t, err)
	code.URL = strings.Replace(g.Owner.URL, "http:", "https:", 1)
	return code
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFindsALocalGatewayAndRemembersJoinedOnes(t *testing.T) {
	d := open(t, t.TempDir())
	d.expect("GET /api/status", "", "no gateway is connected")
	startGateway(t, d.home, proto.RoleViewer)
	d.expect("GET /api/status", "", `"role":"admin"`)

	first, second := startGateway(t, t.TempDir(), proto.RoleViewer), startGateway(t, t.TempDir(), proto.RoleApprover)
	d.join(first, "200")
	d.join(second, "200")
	d = open(t, d.home)
	d.expect("GET /api/status", "", `"role":"approver"`)
	d.expect("PUT /desktop/gateways?url="+first.URL, "", "200")
	d.expect("GET /desktop/gateways", "", first.URL+`","current":true`)
	d.expect("GET /api/status", "", `"role":"viewer"`)
	d.expect("DELETE /desktop/gateways?url="+first.URL, "", "200")
	d.expect("GET /api/status", "", `"role":"approver"`)
}

func TestHonoursThePin(t *testing.T) {
	d, code := open(t, t.TempDir()), startGateway(t, t.TempDir(), proto.RoleViewer)
	wrong := code
	wrong.Pin = pairing.CertificatePin(strings.Repeat("0", len(code.Pin)))
	d.join(wrong, "certificate is not the gateway's")
	d.join(code, "200")

	store := filepath.Join(d.home, "desktop.json")
	saved, err := os.ReadFile(store)
	must(t, err)
	must(t, os.WriteFile(store, []byte(strings.Replace(string(saved), string(code.Pin), string(wrong.Pin), 1)), 0o600))
	d = open(t, d.home)
	d.expect("GET /api/status", "", "certificate is not the gateway's")
	d.expect("POST /desktop/streams", "", "certificate is not the gateway's")
}

func TestRelaysEventsNotifiesAndSavesDownloads(t *testing.T) {
	d := open(t, t.TempDir())
	d.join(startGateway(t, t.TempDir(), proto.RoleOperator), "200")
	ctx, cancel := context.WithCancel(t.Context())
	watched := make(chan struct{})
	go func() { d.Watch(ctx); close(watched) }()
	defer func() { cancel(); <-watched }()

	var stream string
	must(t, json.Unmarshal([]byte(d.expect("POST /desktop/streams?kind=permission.*", "", "200")), &stream))
	d.expect("POST /api/runs", gated, "201")
	d.expect("GET "+stream, "", `"kind":"permission.requested"`)
	if got, want := (<-d.notifications).Body, "ship / gate: Ship\ufffd it?"; got != want {
		t.Errorf("the notification says %q, not %q", got, want)
	}
	d.expect("GET /", "", "Content-Security-Policy")
	d.expect("GET "+stream, "", "the stream has ended")

	d.expect("POST /desktop/downloads", `{"path": "/api/runs", "name": "out/runs.json"}`, "200")
	d.expect("POST /desktop/downloads", `{"path": "/api/tokens", "name": "runs.json"}`, "403")
	if saved, _ := os.ReadFile(filepath.Join(d.home, "runs.json")); !strings.Contains(string(saved), `"workflow":"ship"`) {
		t.Errorf("the download is %q", saved)
	}
}

func TestRefusesANewerStore(t *testing.T) {
	home := t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "desktop.json"), []byte(`{"version": 2}`), 0o600))
	if _, err := app.Open(home, nil); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Fatal(err)
	}
}

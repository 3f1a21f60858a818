package api_test

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const gated = `{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: ship}, spec: {tasks: [{name: gate, approval: "Ship it?"}, {name: end, needs: gate}]}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// caller holds a token of a real gateway.
type caller struct {
	t          *testing.T
	url, token string
}

func start(t *testing.T) caller {
	t.Parallel()
	g := must(gateway.Start(t.Context(), gateway.Config{Home: t.TempDir(), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}))
	t.Cleanup(func() { _ = g.Close() })
	return caller{t, g.URL, g.Owner.Token}
}

func (c caller) with(role string) (caller, proto.TokenID) {
	issued := call[proto.IssuedToken](c, "POST /api/tokens", `{"role": "`+role+`"}`, http.StatusCreated)
	return caller{c.t, c.url, issued.Secret}, issued.ID
}

func call[T any](c caller, route, body string, want int) (answer T) {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req := must(http.NewRequest(method, c.url+path, strings.NewReader(body)))
	req.Close = true
	req.Header.Set("Authorization", "Bearer "+c.token)
	resp := must(http.DefaultClient.Do(req))
	defer resp.Body.Close()
	data := must(io.ReadAll(resp.Body))
	if err := json.Unmarshal(data, &answer); resp.StatusCode != want || err != nil && len(data) > 0 {
		c.t.Fatalf("%s: %d %s (%v), want %d", route, resp.StatusCode, data, err, want)
	}
	return answer
}

func TestOnlyItsSubmitterOrAnOperatorControlsARun(t *testing.T) {
	admin := start(t)
	mine, _ := admin.with("ci")
	other, _ := admin.with("ci")
	run := "/api/runs/" + string(call[proto.Run](mine, "POST /api/runs", gated, http.StatusCreated).ID)
	call[any](other, "POST "+run+"/cancel", "", http.StatusForbidden)
	call[any](mine, "POST "+run+"/cancel", "", http.StatusOK)
	call[any](other, "POST "+run+"/retry", "", http.StatusForbidden)
	if status := call[proto.RunSummary](admin, "POST "+run+"/retry", "", http.StatusOK).Status; status != proto.RunRunning {
		t.Errorf("the retried run is %s", status)
	}
}

func TestRevocationTakesEffectAtOnce(t *testing.T) {
	admin := start(t)
	author, id := admin.with("admin")
	call[any](author, "POST /api/apply", gated+"\n---\n"+`{apiVersion: ax.io/v1alpha1, kind: Schedule, metadata: {name: s}, spec: {cron: "@yearly", workflow: ship}}`, http.StatusOK)
	call[any](author, "POST /api/invitations", "{}", http.StatusCreated)
	call[any](admin, "DELETE /api/tokens/"+string(id), "", http.StatusNoContent)
	call[any](author, "GET /api/runs", "", http.StatusUnauthorized)
	if open := call[proto.Page[proto.Invitation]](admin, "GET /api/invitations", "", http.StatusOK).Items; len(open) > 0 {
		t.Errorf("still open: %v", open)
	}
	if phase := call[proto.Resource](admin, "GET /api/schedules/s", "", http.StatusOK).Status.Phase; phase != proto.PhasePaused {
		t.Errorf("the schedule is %s", phase)
	}
}

func TestEventsComeInPagesWithNoGapOrRepeat(t *testing.T) {
	admin := start(t)
	run := call[proto.Run](admin, "POST /api/runs", gated, http.StatusCreated)
	summary := call[proto.RunSummary](admin, "POST /api/runs/"+string(run.ID)+"/cancel", "", http.StatusOK)
	var got, want []uint64
	for page := (proto.Page[events.Event]{Next: "0"}); page.Next != ""; {
		page = call[proto.Page[events.Event]](admin, "GET /api/events?limit=2&cursor="+page.Next, "", http.StatusOK)
		for _, e := range page.Items {
			got = append(got, e.Seq)
		}
	}
	for seq := range summary.Seq {
		want = append(want, seq+1)
	}
	if len(got) < 3 || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRefusalsSayWhatToDoNext(t *testing.T) {
	admin := start(t)
	for route, status := range map[string]int{
		"GET /api/nothing": http.StatusNotFound, "GET /api/runs/run_none": http.StatusNotFound, "GET /api/permissions/none": http.StatusNotFound,
		"POST /api/schedules/none/runs": http.StatusNotFound, "GET /api/runs?statsu=failed": http.StatusBadRequest, "GET /api/events?after=999": http.StatusGone,
	} {
		if refusal := call[proto.Error](admin, route, "", status); refusal.Message == "" || refusal.Hint == "" {
			t.Errorf("%s: %+v", route, refusal)
		}
	}
}

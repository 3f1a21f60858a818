package gateway

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/proto"
)

func TestAWriteWaitsOutAnElectionButIsNeverDoneTwice(t *testing.T) {
	var (
		f               front
		requests, acted atomic.Int64
	)
	leader := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if acted.Add(1) > 1 {
			leaderless(w, r, false)
			return
		}
		fmt.Fprint(w, "{}")
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 3 {
			f.role.Store(&roleHandler{Handler: leader, ctx: t.Context()})
		}
		f.ServeHTTP(w, r)
	}))
	defer server.Close()
	c, err := client.New(client.Credentials{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Invite(t.Context(), proto.InvitationRequest{}); err != nil || acted.Load() != 1 {
		t.Fatalf("got %v, after %d were made", err, acted.Load())
	}
	if _, err := c.Invite(t.Context(), proto.InvitationRequest{}); proto.CodeOf(err) != proto.CodeUnavailable || acted.Load() != 2 {
		t.Errorf("got %v, after %d were made", err, acted.Load())
	}
}

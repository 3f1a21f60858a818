package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/crewd/internal/api"
)

func TestValidatingALargeFileWaitsForItsTurnToPlan(t *testing.T) {
	g, err := Start(t.Context(), Config{Home: t.TempDir(), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	s, err := g.node.openScheduler(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	routes := api.New(api.Gateway{Access: s.access, Resources: s.resources, Signer: g.node.signer, Link: g.node.deviceLink()})
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	expect := func(ctx context.Context, size, want int) {
		t.Helper()
		request, answer := httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/validate", strings.NewReader(strings.Repeat("#", size))), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+g.Owner.Token)
		if routes.ServeHTTP(answer, request); answer.Code != want {
			t.Errorf("a file of %d bytes got %d %s, want %d", size, answer.Code, answer.Body, want)
		}
	}
	const large = 1 << 20
	done, _ := s.resources.AwaitPlanning(t.Context(), large)
	expect(impatient, large, http.StatusServiceUnavailable)
	expect(impatient, 10, http.StatusOK)
	done()
	expect(t.Context(), large, http.StatusOK)
}

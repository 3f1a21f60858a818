//go:build linux

package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptrace"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestUploadThatStallsIsSentAgain(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	proxy := crew.Proxy()
	crew.Join("laptop", "", "--gateway", proxy.URL)
	proxy.StallAfter(2 << 20)
	run := crew.Submit("- {name: a, run: head -c 8M /dev/urandom > big, artifacts: [big]}")
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, crew.Axcrew("artifacts", run.String()), "big")
}

func TestCommandsAndDevicesLeaveAFrozenNode(t *testing.T) {
	t.Parallel()
	first, colleague := crewtest.Start(t), crewtest.NewMachine(t)
	colleague.Run("axcrew", "login", first.Axcrew("invite", "--role", "admin"))
	first.Join("laptop", "")
	nodes := first.Grow(3)
	colleague.Run("axcrew", "status") // from which a login that is older than the other nodes learns of them
	first.Submit("- {name: a, run: 'true'}").Expect(proto.RunCompleted)

	first.Gateway.Signal(syscall.SIGSTOP)
	defer first.Gateway.Kill()
	missed := nodes[1].Submit("- {name: a, run: 'true'}")
	missed.Expect(proto.RunCompleted)
	colleague.Run("axcrew", "get", "runs")
	colleague.Run("axcrew", "invite") // which is never sent twice

	// The node finds this request waiting as it wakes, and must not answer from what it knew.
	wake := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { first.Gateway.Signal(syscall.SIGCONT) }}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), wake), http.MethodGet, first.Credentials.URL+"/api/runs", nil)
	crewtest.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+first.Credentials.Token)
	answer, err := http.DefaultClient.Do(request)
	crewtest.Must(t, err)
	defer answer.Body.Close()
	if runs, _ := io.ReadAll(answer.Body); answer.StatusCode != http.StatusServiceUnavailable {
		crewtest.Contains(t, string(runs), missed.String())
	}
}

func TestRefusalOfAnUploadGetsThroughAFollower(t *testing.T) {
	t.Parallel()
	first := crewtest.Start(t, "--keep-size", "8MiB")
	nodes := crewtest.Cluster{first, crewtest.Start(t, "--keep-size", "8MiB", "--join", first.Axcrew("invite", "--role", "node"))}
	first.Join("laptop", "", "--gateway", nodes.Without(nodes.Leader())[0].Credentials.URL)
	first.Submit("- {name: a, run: head -c 1M /dev/urandom > fits, artifacts: [fits]}").Expect(proto.RunCompleted)
	run := first.Submit("- {name: a, run: head -c 30M /dev/urandom > big, artifacts: [big]}")
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("a").Reason, "no room")
}

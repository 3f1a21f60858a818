//go:build linux && long

package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestNextLeaderKnowsWhatWasDeletedAndCleansUp(t *testing.T) {
	t.Parallel()
	nodes := crewtest.Cluster{crewtest.Start(t, "--keep-for", "5s")}
	for range 2 {
		nodes = append(nodes, crewtest.Start(t, "--keep-for", "5s", "--join", nodes[0].Axcrew("invite", "--role", "node")))
	}
	crew := nodes.Leader()
	for i := range 10 {
		crew.Apply(crewtest.Manifest(proto.KindWorkflow, "busy", fmt.Sprintf("{tasks: [{name: a, run: echo %0150000d}]}", i)))
	}
	saved := crew.Axcrew("get", "workflow", "busy", "-o", "json")
	crewtest.Eventually(t, func() bool { return historyBytes(t, crew) < 400<<10 })
	deleted := crew.Submit("- name: join")
	crew.Axcrew("delete", "run", deleted.String())

	conn, err := net.Dial("tcp", crew.Address())
	crewtest.Must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "PUT /api/sources/%032d/%040d?sha256=%064d HTTP/1.1\r\nHost: crew\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		1, 1, 1, crew.Credentials.Token, 9<<20, noise(3<<20))
	crewtest.Eventually(t, func() bool { return historyBytes(t, crew) > 3<<20 })
	crew.Gateway.Kill()

	next := nodes.Without(crew)[0]
	crewtest.Eventually(t, func() bool {
		status, _ := next.HTTP(next.Credentials.Token, "GET /metrics", "")
		return status == http.StatusOK && historyBytes(t, next) < 400<<10
	})
	crewtest.Equal(t, gone(next, "/api/runs/"+deleted.String()), true)
	crewtest.Equal(t, next.Axcrew("get", "workflow", "busy", "-o", "json"), saved)
}

//go:build linux

package e2e_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const holding = `
- {name: held, run: "` + crewtest.Hold + `"}
- {name: after, needs: [held], run: echo after}`

func TestNodeGrowsIntoAClusterWithItsDataAndSurvivesItsLeader(t *testing.T) {
	t.Parallel()
	first, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	laptop := first.Join("laptop", "")
	old := first.Submit("- {name: a, run: echo 2 > a; echo from before}", "--repo", repo.Dir)
	old.Expect(proto.RunCompleted)
	run := first.Submit(holding)
	run.AwaitOutput("held", "holding")

	nodes := first.Grow(3)
	for _, node := range nodes {
		crewtest.Equal(t, node.Axcrew("logs", old.String(), "a"), "from before")
	}
	crewtest.Eventually(t, func() bool {
		identity, _ := os.ReadFile(filepath.Join(laptop.Home, ".ax/crew/device.json"))
		return strings.Count(string(identity), "http://") == 1+len(nodes)
	})
	leader := nodes.Leader()
	survivor := nodes.Without(leader)[0]
	watch := leader.Start("axcrew", "watch", "--json", run.String())
	watch.AwaitSaid("holding")

	leader.Gateway.Kill()
	laptop.Release()
	watch.Expect(0)
	crewtest.Equal(t, strings.Count(watch.Stdout.String(), `"kind":"task.started"`), 2)
	crewtest.Equal(t, repo.Git("show", survivor.Pull(repo, old.String())+":a"), "2")
	leader.Submit("- {name: a, run: cat a}", "--repo", repo.Dir).Expect(proto.RunCompleted) // its machine's commands fail over too

	leader.Restart()
	nodes.Leader()
	socket := leader.Dial(leader.Credentials.Token, "after=0")
	for seq, ended := uint64(1), 0; ended < 3; seq++ {
		e := next(t, socket)
		if crewtest.Equal(t, e.Seq, seq); e.Kind() == "run.completed" {
			ended++
		}
	}
}

func TestNodesThatJoinAtOnceAllGetIn(t *testing.T) {
	t.Parallel()
	first := crewtest.Start(t)
	old := first.Submit("- {name: join}")
	old.Expect(proto.RunCompleted)
	for _, node := range first.GrowAtOnce(3) {
		node.Axcrew("wait", old.String())
	}
}

func TestWithoutAMajorityWritesAreRefusedAndTasksGoOn(t *testing.T) {
	t.Parallel()
	nodes := crewtest.Start(t).Grow(3)
	leader := nodes.Leader()
	laptop := leader.Join("laptop", "")
	run := leader.Submit(holding)
	run.AwaitOutput("held", "holding")

	others := nodes.Without(leader)
	for _, node := range others {
		node.Gateway.Kill()
	}
	status, body := leader.HTTP(leader.Credentials.Token, "POST /api/tokens", `{"role": "viewer"}`)
	crewtest.Equal(t, status, http.StatusServiceUnavailable)
	crewtest.Equal(t, crewtest.Decode[proto.Error](t, body).Code, proto.CodeUnavailable)
	crewtest.Eventually(t, func() bool {
		_, body := leader.HTTP("", "GET /readyz", "")
		return strings.Contains(body, "has no leader")
	})
	status, _ = leader.HTTP("", "GET /healthz", "")
	crewtest.Equal(t, status, http.StatusOK)

	laptop.Release()
	others[0].Restart()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("held").Attempt, 1)
}

func TestOnlyANodeOfTheGatewayCanJoinIt(t *testing.T) {
	t.Parallel()
	first, stranger := crewtest.Start(t), crewtest.Start(t)
	stranger.Gateway.Kill()
	stranger.Start("axcrew", "up", "--listen", "127.0.0.1:0", "--join", first.Axcrew("invite", "--role", "node")).Expect(1, "would be lost")
	crewtest.NewMachine(t).Start("axcrew", "up", "--listen", "127.0.0.1:0", "--join", first.Axcrew("invite")).Expect(2, "not for a node")

	first.Grow(2)
	address := netip.MustParseAddrPort(first.Address())
	conn, err := net.Dial("tcp", netip.AddrPortFrom(address.Addr(), address.Port()+1).String())
	crewtest.Must(t, err)
	defer conn.Close()
	certificate, _, err := pairing.Certificate(t.TempDir())
	crewtest.Must(t, err)
	_, err = tls.Client(conn, &tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{certificate}}).Read(make([]byte, 1))
	crewtest.Contains(t, fmt.Sprint(err), "bad certificate")
}

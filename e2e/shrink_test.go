//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestNodesAreDeletedDownToOne(t *testing.T) {
	t.Parallel()
	first, repo, colleague := crewtest.Start(t), crewtest.NewRepo(t, "a", "1"), crewtest.NewMachine(t)
	laptop := first.Join("laptop", "")
	old := first.Submit("- {name: a, run: echo 2 > a}", "--repo", repo.Dir)
	old.Expect(proto.RunCompleted)
	nodes := first.Grow(3)
	colleague.Run("axcrew", "login", first.Axcrew("invite", "--role", "admin"))
	run := first.Submit(holding)
	run.AwaitOutput("held", "holding")

	leader := nodes.Leader()
	dead, last := nodes.Without(leader)[0], nodes.Without(leader)[1]
	dead.Gateway.Kill()
	crewtest.Eventually(t, func() bool { return strings.Contains(leader.Axcrew("status", "-o", "json"), `"current": false`) })
	colleague.Start("axcrew", "delete", "node", last.Address()).Expect(1, "too few nodes", dead.Credentials.URL)
	colleague.Start("axcrew", "delete", "node", "nowhere").Expect(2, "has no node")
	colleague.Run("axcrew", "delete", "node", dead.Credentials.URL)
	dead.Launch()
	dead.Gateway.Expect(1, "axcrew delete node")

	host, _, _ := strings.Cut(leader.Address(), ":")
	colleague.Run("axcrew", "delete", "node", host)
	leader.Gateway.Expect(1, "axcrew delete node")
	last.Gateway.AwaitSaid("the only node left")
	laptop.Release()
	last.RunWithID(run.String()).Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("show", last.Pull(repo, old.String())+":a"), "2")
	colleague.Start("axcrew", "delete", "node", last.Address()).Expect(1, "only node")

	login, err := os.ReadFile(filepath.Join(colleague.Home, ".axcrew/credentials.json"))
	crewtest.Must(t, err)
	crewtest.Equal(t, strings.Count(string(login), last.Credentials.URL), strings.Count(string(login), "http://"))
	identity, err := os.ReadFile(filepath.Join(laptop.Home, ".ax/crew/device.json"))
	crewtest.Must(t, err)
	crewtest.Contains(t, string(identity), `"`+last.Credentials.URL+`"`)
}

func TestDeletedNodesAddressCanJoinAgain(t *testing.T) {
	t.Parallel()
	nodes := crewtest.Start(t).Grow(3)
	leader := nodes.Leader()
	gone := nodes.Without(leader)[0]
	leader.Axcrew("delete", "node", gone.Credentials.URL)
	gone.Gateway.Expect(1, "no longer one of the gateway's")

	nodes = append(nodes.Without(gone), leader.LaunchNode(gone.Address(), leader.Axcrew("invite", "--role", "node")))
	nodes.AwaitUp()
	leader.Gateway.Kill()
	nodes[2].Submit("- {name: join}").Expect(proto.RunCompleted)
}

func TestAnyOneNodesDataIsEnoughToStartAgain(t *testing.T) {
	t.Parallel()
	first, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	laptop := first.Join("laptop", "")
	nodes := first.Grow(2)
	old := first.Submit("- {name: a, run: echo 2 > a}", "--repo", repo.Dir)
	old.Expect(proto.RunCompleted)
	run := first.Submit(holding)
	run.AwaitOutput("held", "holding")
	leader := nodes.Leader()
	follower := nodes.Without(leader)[0]
	stop := submitUntilStopped(t, leader)
	follower.Gateway.Kill()
	follower.Start("axcrew", "recover").Expect(1, leader.Credentials.URL+" is running")
	leader.Gateway.Kill()
	acknowledged := stop()

	// A node that starts without a majority takes its latest messages out of its streams, and has them only in its Raft log.
	follower.Launch()
	follower.Gateway.AwaitSaid("waiting for a majority")
	follower.Gateway.Kill()
	follower.Start("axcrew", "recover").Expect(0, "history ends at", leader.Credentials.URL)
	follower.Restart()
	expectRuns(t, follower, acknowledged, proto.RunFailed)
	crewtest.Equal(t, repo.Git("show", follower.Pull(repo, old.String())+":a"), "2")
	run = follower.RunWithID(run.String())
	laptop.Release()
	run.Await("task.completed", "held")
	crewtest.Equal(t, len(run.Events("task.started")), 1)

	leader.Launch()
	leader.Gateway.Expect(1, "has gone on without it")
	for _, node := range follower.Grow(2) {
		node.Axcrew("wait", old.String())
	}
}

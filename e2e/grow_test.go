//go:build linux

package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// growthStep waits until the addition of a node has got so far.
type growthStep func(t *testing.T, first, newcomer *crewtest.Crew)

func firstSays(text string) growthStep {
	return func(_ *testing.T, first, _ *crewtest.Crew) { first.Gateway.AwaitSaid(text) }
}

func newcomerHas(pattern string) growthStep {
	return func(t *testing.T, _, newcomer *crewtest.Crew) {
		// The steps are milliseconds apart.
		for deadline := time.Now().Add(crewtest.Timeout); ; time.Sleep(time.Millisecond) {
			if found, _ := filepath.Glob(filepath.Join(newcomer.Home, ".axcrew/gateway/cluster", pattern)); len(found) > 0 {
				return
			}
			if time.Now().After(deadline) {
				t.Fatalf("the new node never had %s", pattern)
			}
		}
	}
}

// submitUntilStopped keeps a gateway busy. stop returns the runs that it has acknowledged.
func submitUntilStopped(t *testing.T, crew *crewtest.Crew) (stop func() []proto.RunID) {
	ctx, cancel := context.WithCancel(t.Context())
	var (
		load         sync.WaitGroup
		mu           sync.Mutex
		acknowledged []proto.RunID
	)
	first := make(chan struct{})
	submission := client.Submission{File: "w.yaml", Workflow: []byte(crewtest.Workflow("- {name: gate, approval: ok}"))}
	for range 4 {
		load.Go(func() {
			for pace := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-pace {
				if run, _, err := crew.Client.Submit(ctx, submission); err == nil {
					mu.Lock()
					if acknowledged = append(acknowledged, run.ID); len(acknowledged) == 20 {
						close(first)
					}
					mu.Unlock()
				}
			}
		})
	}
	select {
	case <-first:
	case <-crew.Context().Done():
		t.Fatal("the gateway takes no runs")
	}
	return func() []proto.RunID {
		cancel()
		load.Wait()
		return acknowledged
	}
}

func expectRuns(t *testing.T, crew *crewtest.Crew, ids []proto.RunID, status proto.RunStatus) {
	t.Helper()
	runs, err := client.Collect(crew.Client.Runs(crew.Context(), client.RunFilter{}))
	crewtest.Must(t, err)
	statuses := map[proto.RunID]proto.RunStatus{}
	for _, run := range runs {
		statuses[run.ID] = run.Status
	}
	for _, id := range ids {
		if statuses[id] != status {
			t.Fatalf("%s, one of %d runs that were acknowledged, is %q and not %s", id, len(ids), statuses[id], status)
		}
	}
}

// killAllWhileGrowing adds a node to a busy gateway of a size, kills every node at a step, and starts them again.
func killAllWhileGrowing(t *testing.T, size int, step growthStep) {
	first, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	laptop := first.Join("laptop", "")
	old := first.Submit("- {name: a, run: echo 2 > a}", "--repo", repo.Dir)
	old.Expect(proto.RunCompleted)
	laptop.Daemon.Signal(os.Interrupt)
	nodes := crewtest.Cluster{first}
	if size > 1 {
		nodes = first.Grow(size)
	}
	code, stop := first.Axcrew("invite", "--role", "node"), submitUntilStopped(t, first)
	newcomer := first.LaunchNode(crewtest.FreeAddress(), code)
	nodes = append(nodes, newcomer)
	newcomerHas("members.json")(t, first, newcomer)
	step(t, first, newcomer)
	nodes.Kill()
	acknowledged := stop()

	nodes.Launch()
	nodes.AwaitUp()
	expectRuns(t, newcomer, acknowledged, proto.RunRunning)
	crewtest.Equal(t, repo.Git("show", newcomer.Pull(repo, old.String())+":a"), "2")
	newcomer.Submit("- {name: join}").Expect(proto.RunCompleted)
}

func TestGatewayOutlivesTheKillingOfAllNodesAsItGrows(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]growthStep{"copying": firstSays("copying the data"), "just formed": firstSays("waiting for a majority")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			killAllWhileGrowing(t, 1, step)
		})
	}
}

func TestGatewayServesWhileItWaitsForANodeThatNeverComes(t *testing.T) {
	t.Parallel()
	first := crewtest.Start(t)
	code, err := pairing.ParseCode(strings.TrimSpace(first.Axcrew("invite", "--role", "node")))
	crewtest.Must(t, err)
	_, err = pairing.Redeem(first.Context(), code, proto.Redemption{Name: "node", NodeURL: "http://" + crewtest.FreeAddress()})
	crewtest.Must(t, err)
	first.Gateway.AwaitSaid("forming a cluster")
	run := first.Submit("- {name: join}")
	first.Gateway.Kill()
	first.Restart()
	run.Expect(proto.RunCompleted)
	if strings.Contains(first.Gateway.Stderr.String(), "no cluster has formed") {
		t.Error("it served only once it had given up")
	}
}

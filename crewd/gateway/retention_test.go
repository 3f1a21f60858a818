package gateway

import (
	"log/slog"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/proto"
)

func TestCleanUpThatFailsIsFinishedLater(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	g, err := Start(t.Context(), Config{Home: t.TempDir(), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	check(err)
	defer g.Close()
	c, err := client.New(g.Owner)
	check(err)
	defer c.Close()
	c.RetryFor = 0
	ended := func() proto.RunID {
		run, _, err := c.Submit(t.Context(), client.Submission{
			Workflow: []byte(`{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: w}, spec: {tasks: [{name: join}]}}`),
		})
		check(err)
		return run.ID
	}
	first, second, third := ended(), ended(), ended()
	check(c.DeleteRun(t.Context(), first)) // so that the term's own first clean-up is over

	js, err := jetstream.New(g.node.store.broker.Log)
	check(err)
	check(js.DeleteStream(t.Context(), objects.Stream().Name))
	if c.DeleteRun(t.Context(), second) == nil {
		t.Fatal("a run's objects were deleted from a store that is not there")
	}
	_, err = js.CreateStream(t.Context(), objects.Stream())
	check(err)
	check(c.DeleteRun(t.Context(), third))
	check(g.node.store.index.Oldest(func(run proto.RunSummary) bool {
		t.Errorf("%s is still in the index", run.ID)
		return true
	}))
}

package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/broker"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
)

var (
	admin = proto.Actor{Token: "tok_1", Name: "admin", Role: proto.RoleAdmin}
	quiet = slog.New(slog.DiscardHandler)
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newLog(t *testing.T) *eventlog.Log {
	t.Parallel()
	b := must(broker.Start(t.TempDir(), nil, func(string) (proto.DeviceID, bool) { return "", false }, quiet))
	t.Cleanup(func() { _ = b.Close() })
	check(b.Create(t.Context(), 1, eventlog.Stream()))
	return must(eventlog.Open(t.Context(), b.Log))
}

type noDevices struct{}

func (noDevices) Wake(proto.DeviceID)       {}
func (noDevices) Disconnect(proto.DeviceID) {}

// start runs a scheduler on a log, with an empty index.
func start(t *testing.T, log *eventlog.Log, states ...State) *Scheduler {
	index := must(readmodel.Open(filepath.Join(t.TempDir(), "index.db")))
	t.Cleanup(func() { check(index.Close()) })
	return startWith(t, log, index, states...)
}

func startWith(t *testing.T, log *eventlog.Log, index *readmodel.Store, states ...State) *Scheduler {
	s := New(Parts{Log: log, Feed: feed.New(log), Index: index, Devices: noDevices{}, Failed: func() {}, Clock: time.Now, Logger: quiet})
	check(s.Open(t.Context(), states...))
	var running sync.WaitGroup
	running.Go(func() { s.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return s
}

// commands plans so many tasks that each need a device.
func commands(n int) events.RunPlanned {
	plan := &proto.Plan{Name: "w"}
	for i := range n {
		plan.Tasks = append(plan.Tasks, proto.TaskSpec{Name: fmt.Sprint("t", i), Command: []string{"true"}})
	}
	return events.RunPlanned{Plan: plan, Submitter: admin}
}

func submit(ctx context.Context, s *Scheduler, planned events.RunPlanned) proto.Run {
	run, _, err := s.Submit(ctx, planned)
	return must(run, err)
}

package crewtest

import (
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/proto"
)

// Clocked is a crew whose gateway runs inside the test, on a wall clock that the test sets. Its Gateway is nil.
type Clocked struct {
	*Crew
	ahead   atomic.Int64
	config  gateway.Config
	running *gateway.Gateway
}

// StartClocked starts such a crew, at the real time.
func StartClocked(t testing.TB) *Clocked {
	t.Helper()
	c := &Clocked{Crew: &Crew{Machine: NewMachine(t)}}
	c.config = gateway.Config{
		Home: filepath.Join(c.Home, ".axcrew"), Listen: FreeAddress(), Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
		KeepFor: math.MaxInt64, Clock: func() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) },
	}
	c.start()
	t.Cleanup(func() { _ = c.running.Close() })
	c.connect()
	return c
}

func (c *Clocked) start() {
	var err error
	c.running, err = gateway.Start(c.Context(), c.config)
	Must(c.t, err)
}

// Jump sets the clock, which no timer notices, and returns once the gateway has acted on it.
func (c *Clocked) Jump(to time.Time) {
	c.t.Helper()
	c.ahead.Store(int64(time.Until(to)))
	_, err := c.Client.Status(c.Context())
	Must(c.t, err)
	c.awaitSchedules(to)
}

// awaitSchedules returns once no Schedule waits for a time up to at.
func (c *Clocked) awaitSchedules(at time.Time) {
	c.t.Helper()
	Eventually(c.t, func() bool {
		schedules, err := client.Collect(c.Client.Resources(c.Context(), proto.KindSchedule, ""))
		Must(c.t, err)
		return !slices.ContainsFunc(schedules, func(s proto.Resource) bool { return !s.Status.Next.IsZero() && !s.Status.Next.After(at) })
	})
}

// DownUntil stops the gateway, and starts it again at the given time.
func (c *Clocked) DownUntil(at time.Time) {
	c.t.Helper()
	Must(c.t, c.running.Close())
	c.ahead.Store(int64(time.Until(at)))
	c.start()
	c.awaitSchedules(at)
}

// History returns a Schedule's firings, newest first.
func (c *Crew) History(schedule string) []proto.Firing {
	c.t.Helper()
	r, err := c.Client.Resource(c.Context(), proto.Ref{Kind: proto.KindSchedule, Name: schedule})
	Must(c.t, err)
	return r.Status.History
}

// Runs counts the gateway's runs.
func (c *Crew) Runs() (n int) {
	c.t.Helper()
	for _, err := range c.Client.History(c.Context(), client.Filter{Kinds: []string{"run.started"}}) {
		Must(c.t, err)
		n++
	}
	return n
}

// Follow returns a run that something else has started.
func (c *Crew) Follow(id proto.RunID) *Run { return &Run{id, c} }

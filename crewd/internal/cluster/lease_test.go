package cluster

import (
	"testing"
	"time"
)

func TestLeaseThatRanOutIsNotRenewedByWhatIsHeardOnWaking(t *testing.T) {
	now := time.Now()
	roll := &Roll{members: Members{Self: "a", Nodes: []string{"a", "b", "c"}}, heardAt: map[string]time.Time{"b": now}}
	lease := NewLease(roll.Unrivalled(now))
	for _, step := range []struct {
		pause time.Duration
		holds bool
	}{{2 * time.Second, true}, {2 * time.Second, true}, {maxSilence, false}, {Beat, false}} {
		now = now.Add(step.pause)
		roll.heardAt["c"] = now
		lease.Renew(now, roll.Unrivalled(now))
		if lease.Holds(now) != step.holds {
			t.Fatalf("after a pause of %v, Holds is not %v", step.pause, step.holds)
		}
	}
}

func TestLeaseEndsWithTheSilenceOfEnoughNodesToElectAnother(t *testing.T) {
	now := time.Now()
	heard := map[string]time.Time{"b": now.Add(-Beat), "c": now.Add(-2 * Beat), "d": now.Add(-3 * Beat)}
	for size, want := range map[int]time.Time{2: now, 3: heard["b"], 4: heard["b"], 5: heard["c"]} {
		roll := &Roll{members: Members{Self: "a", Nodes: []string{"a", "b", "c", "d", "e"}[:size]}, heardAt: heard}
		if got := roll.Unrivalled(now); !got.Equal(want.Add(maxSilence)) {
			t.Errorf("with %d nodes it ends in %v", size, got.Sub(now))
		}
	}
}

//go:build linux && chaos

package chaos

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// A fault harms a host, and returns what heals it.
type fault struct {
	name string
	harm func(*host) (heal func())
}

var kinds = []fault{
	{"kill", func(h *host) func() {
		h.process.Kill()
		return h.launch
	}},
	{"freeze", func(h *host) func() {
		h.process.Signal(syscall.SIGSTOP)
		return func() { h.process.Signal(syscall.SIGCONT) }
	}},
	{"cut", (*host).unplug},
	{"stall", (*host).stall},
	{"fill", (*host).fillDisk},
}

// causeFaults harms at most one node of the gateway at a time, and any number of devices. The
// second node joins early and the third a quarter of the way through, while the devices are harmed.
func (w *world) causeFaults(enough func(caused int) bool) {
	random := rand.New(rand.NewPCG(*seed, 0))
	type harm struct {
		// over reports whether it is time to heal.
		over func() bool
		heal func()
	}
	harmed, counts, nodes := map[*host]*harm{}, map[string]int{}, 1
	for caused := 0; !enough(caused) || len(harmed) > 0; time.Sleep(faultEvery) {
		for h, harm := range harmed {
			if harm.over() || w.t.Failed() {
				harm.heal()
				delete(harmed, h)
			}
		}
		whole := !slices.ContainsFunc(w.gateways, func(g *host) bool { return harmed[g] != nil })
		if whole && nodes < len(w.gateways) && caused >= 2+(nodes-1)**faults/4 {
			g, deadline := w.gateways[nodes], time.Now().Add(crewtest.Timeout)
			g.launch()
			harmed[g] = &harm{heal: func() {}, over: func() bool {
				if time.Now().After(deadline) {
					w.t.Errorf("%s has not joined", g.name)
				}
				return strings.Contains(g.process.Stderr.String(), "The gateway is up")
			}}
			nodes, whole = nodes+1, false
			counts["join"]++
		}
		candidates := slices.Clone(w.devices)
		if whole {
			candidates = append(candidates, w.gateways[:nodes]...)
		}
		candidates = slices.DeleteFunc(candidates, func(h *host) bool { return harmed[h] != nil })
		if enough(caused) || len(candidates) == 0 {
			continue
		}
		h, kind := candidates[random.IntN(len(candidates))], kinds[random.IntN(len(kinds))]
		// Some outlast both an election and the silence that a device is allowed.
		until := time.Now().Add(time.Duration([]int{0, 0, 0, 0, 1, 1, 2, 12}[random.IntN(8)]) * time.Second)
		harmed[h], caused = &harm{func() bool { return time.Now().After(until) }, kind.harm(h)}, caused+1
		counts[kind.name+" "+strings.TrimRight(h.name, "012")]++
	}
	w.t.Logf("seed %d: %v", *seed, counts)
}

// fillDisk leaves no byte free. The filler is outside what the host's program may remove.
func (h *host) fillDisk() (heal func()) {
	filler, err := os.Create(filepath.Join(h.Home, "filler"))
	if err != nil {
		return func() {} // it is full already
	}
	defer filler.Close()
	for size, step := int64(0), int64(diskBytes); step >= 4096; {
		if syscall.Fallocate(int(filler.Fd()), 0, size, step) == nil {
			size += step
		} else {
			step /= 2
		}
	}
	return func() { _ = os.Remove(filler.Name()) }
}

//go:build linux || darwin

package local

import (
	"context"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

const headcountInterval = 5 * time.Millisecond

// keepCount holds sandboxes to their ration where the kernel will not. It counts their threads
// whenever the machine's have grown, and kills each that has too many, or the largest if they have together.
func (h *host) keepCount(ctx context.Context, sandboxes func() []*box) {
	if !h.ration.byCount {
		return
	}
	last := machineThreads()
	for tick := time.Tick(headcountInterval); ctx.Err() == nil; <-tick {
		now := machineThreads()
		if last = min(last, now); now-last <= h.ration.each/8 {
			continue
		}
		last = now
		var (
			largest   *box
			most, sum int
		)
		for _, s := range sandboxes() {
			reply, err := s.guest.call(&guest.Message{Op: guest.Count})
			switch {
			case err != nil:
			case reply.Number > h.ration.each:
				s.killCrowd()
			case reply.Number > most:
				largest, most, sum = s, reply.Number, sum+reply.Number
			default:
				sum += reply.Number
			}
		}
		if sum > h.ration.all {
			largest.killCrowd()
		}
	}
}

func (p *processes) killCrowd() {
	p.crowded.Store(true)
	p.kill()
}

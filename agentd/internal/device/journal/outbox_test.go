package journal

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/axcrew/axcrew/proto"
)

func TestOnlyAQuickLinkGetsLargeBatchesOfOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := open(t, filepath.Join(t.TempDir(), "journal.db"))
		defer j.Close()
		const piece = 64 << 10
		for range 40 {
			j.Post(proto.Report{Output: make([]byte, piece)})
		}
		send := func(want int, takes time.Duration) {
			t.Helper()
			batch, _ := j.Batch()
			if len(batch)*piece != want {
				t.Errorf("a batch has %d bytes, want %d", len(batch)*piece, want)
			}
			time.Sleep(takes)
			j.Acknowledge(batch)
		}
		send(batchBytes, 0)
		send(batchBytes+burstBytes, time.Second)
		send(batchBytes, 0)
		j.Stall()
		send(batchBytes, 0)
	})
}

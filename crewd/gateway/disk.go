package gateway

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/axcrew/axcrew/crewd/internal/quota"
	"github.com/axcrew/axcrew/proto"
)

const (
	// The ballast is a file that is deleted when the disk is full, to leave room for reopening the store.
	ballastFile  = "ballast"
	ballastBytes = 8 << 20
)

func (n *node) freeDisk() int64 {
	usage, err := disk.Usage(n.dir)
	if err != nil {
		return math.MaxInt64 // a write will say what is wrong
	}
	return int64(min(usage.Free, math.MaxInt64))
}

func (n *node) room() error {
	if free := n.freeDisk(); free < quota.MinFreeForRuns {
		return proto.Errorf(proto.CodeUnavailable, "the gateway's disk is nearly full, with %d MiB free, so it takes no new work", free>>20).
			WithHint("Free some space there, or delete runs with `axcrew delete run RUN`.")
	}
	return nil
}

func (n *node) shedBallast() {
	if n.freeDisk() < ballastBytes {
		_ = os.Remove(filepath.Join(n.dir, ballastFile))
	}
}

func (n *node) keepBallast() {
	n.shedBallast()
	path := filepath.Join(n.dir, ballastFile)
	if _, err := os.Stat(path); err == nil || n.freeDisk() < quota.MinFreeForRuns+ballastBytes {
		return
	}
	if file, err := os.Create(path); err == nil {
		_, _ = io.CopyN(file, rand.NewChaCha8([32]byte{}), ballastBytes) // zeros would take no room where files are compressed
		_ = file.Close()
	}
}

// mindDisk opens the store afresh after a failed write, from which JetStream does not recover by itself.
func (n *node) mindDisk(ctx context.Context) {
	n.keepBallast()
	if !n.storeFailed.Load() && n.store != nil && n.store.broker.Healthy() {
		return
	}
	_ = n.closeStore() // whatever it could not write is read from the log again
	n.storeFailed.Store(false)
	if err := n.open(ctx); err != nil && ctx.Err() == nil {
		n.Logger.Error("cannot open the store again", "error", errors.Join(err, n.closeStore()))
	}
}

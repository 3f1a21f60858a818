package attempt

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// suspendedFile is there for as long as nothing of the attempt runs, and a later daemon may start it again.
const suspendedFile = "suspended"

var errSuspended = errors.New("suspended")

// Slots is a device's count of the tasks that may run at once.
type Slots interface {
	// Vacate gives up a slot until Occupy, which waits for one. When ctx ends it takes one even if none is free.
	Vacate()
	Occupy(ctx context.Context)
}

// workInStints runs the task until it ends, with a new sandbox after each suspension.
func (a *Attempt) workInStints(result *proto.Result) (answer string, err error) {
	for {
		if order, _ := a.orders(); order.Suspend || a.suspended {
			if err := a.sitOut(); err != nil {
				return "", err
			}
		}
		ctx, cancel := context.WithCancelCause(a.ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() {
			for ctx.Err() == nil {
				order, reordered := a.orders()
				if order.Suspend {
					cancel(errSuspended)
				}
				select {
				case <-reordered:
				case <-ctx.Done():
				}
			}
		})
		answer, err = a.work(ctx, result)
		cancel(nil)
		if watcher.Wait(); !errors.Is(err, errSuspended) {
			return answer, err
		}
		*result, a.suspended = proto.Result{}, true
	}
}

// sitOut keeps the workspace, and no slot, until the attempt is resumed or stopped.
func (a *Attempt) sitOut() error {
	marker := filepath.Join(a.dir, suspendedFile)
	if err := errors.Join(a.savePrepared(), pairing.WritePrivate(marker, nil)); err != nil {
		return err
	}
	a.suspended = true
	defer a.clock.pause()()
	for order := (proto.Order{Suspend: true}); order.Suspend; order, _ = a.orders() {
		a.device.Slots.Vacate()
		_, _ = a.await(a.ctx, proto.Report{Stage: proto.StageSuspended}, func(order proto.Order) bool { return !order.Suspend })
		if a.device.Slots.Occupy(a.ctx); a.ctx.Err() != nil {
			return context.Cause(a.ctx)
		}
	}
	// Once the command starts, not even a power cut may bring the marker back.
	if err := errors.Join(os.Remove(marker), syncFolder(a.dir)); err != nil {
		return err
	}
	a.suspended = false
	a.post(proto.Report{Stage: proto.StageResumed})
	return nil
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	_ = folder.Sync() // Windows cannot, and journals the change by itself
	return folder.Close()
}

package attempt

import (
	"context"
	"errors"

	"github.com/axcrew/axcrew/proto"
)

var errSuspended = errors.New("suspended")

// Slots is a device's count of the tasks that may run at once.
type Slots interface {
	// Vacate gives up a slot until Occupy, which waits for one. When ctx ends it takes one even if none is free.
	Vacate()
	Occupy(ctx context.Context)
}

// workInStints runs the task until it ends, with a new sandbox after each suspension.
func (a *Attempt) workInStints(e *ending) error {
	for setAside := a.record.get().Phase == suspended; ; setAside = true {
		if order, _ := a.reporter.Order(); order.Suspend || setAside {
			if err := a.sitOut(); err != nil {
				return err
			}
		}
		ctx, cancel := context.WithCancelCause(a.ctx)
		stopWatching := beside(ctx, func(ctx context.Context) {
			if _, err := a.reporter.AwaitOrder(ctx, func(order proto.Order) bool { return order.Suspend }); err == nil {
				cancel(errSuspended)
			}
		})
		err := a.work(ctx, e)
		cancel(nil)
		stopWatching()
		if !errors.Is(err, errSuspended) {
			return err
		}
		*e = ending{}
	}
}

// sitOut keeps the workspace, and no slot, until the attempt is resumed or stopped.
func (a *Attempt) sitOut() error {
	defer a.clock.Load().pause()()
	if err := a.record.save(func(r *record) { r.Phase, r.Used = suspended, a.timeout()-a.clock.Load().remaining() }); err != nil {
		return err
	}
	for order := (proto.Order{Suspend: true}); order.Suspend; order, _ = a.reporter.Order() {
		a.device.Slots.Vacate()
		_, _ = a.reporter.Await(a.ctx, proto.Report{Stage: proto.StageSuspended}, func(order proto.Order) bool { return !order.Suspend })
		a.device.Slots.Occupy(a.ctx)
		if a.ctx.Err() != nil {
			return context.Cause(a.ctx)
		}
	}
	if err := a.record.save(func(r *record) { r.Phase = working }); err != nil {
		return err
	}
	a.reporter.Post(proto.Report{Stage: proto.StageResumed})
	return nil
}

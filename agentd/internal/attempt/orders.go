package attempt

import (
	"context"

	"github.com/axcrew/axcrew/proto"
)

// Obey takes the gateway's latest word on the attempt.
func (a *Attempt) Obey(order proto.Order) {
	if order.Stop != "" {
		a.stop(failure{order.Stop, "stopped by the gateway"})
		a.dismiss()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	close(a.reordered)
	a.order, a.reordered = order.After(a.order), make(chan struct{})
}

// orders returns the latest order, and a channel that is closed when there is a later one.
func (a *Attempt) orders() (proto.Order, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.order, a.reordered
}

// await posts a report, and returns the first order that answers it. A gateway
// that was restored from a backup may have lost the report, so after any other
// order it is posted again.
func (a *Attempt) await(ctx context.Context, report proto.Report, wanted func(proto.Order) bool) (proto.Order, error) {
	for {
		order, reordered := a.orders()
		if err := context.Cause(ctx); err != nil || wanted(order) {
			return order, err
		}
		a.post(report)
		select {
		case <-reordered:
		case <-ctx.Done():
		}
	}
}

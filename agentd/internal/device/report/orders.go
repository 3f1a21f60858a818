package report

import (
	"context"

	"github.com/axcrew/axcrew/proto"
)

// Receive takes the gateway's latest word on the attempt.
func (r *Reporter) Receive(order proto.Order) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.reordered)
	r.order, r.reordered = order.After(r.order), make(chan struct{})
}

// Order returns the latest order, and a channel that is closed when there is a later one.
func (r *Reporter) Order() (proto.Order, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.order, r.reordered
}

// Await posts a report, and returns the first order that answers it. A gateway
// that was restored from a backup may have lost the report, so after any other
// order it is posted again.
func (r *Reporter) Await(ctx context.Context, report proto.Report, wanted func(proto.Order) bool) (proto.Order, error) {
	return r.AwaitOrder(ctx, func(order proto.Order) bool {
		if wanted(order) {
			return true
		}
		r.Post(report)
		return false
	})
}

// AwaitOrder returns the first order that is wanted, which can be the latest.
func (r *Reporter) AwaitOrder(ctx context.Context, wanted func(proto.Order) bool) (proto.Order, error) {
	for {
		order, reordered := r.Order()
		if err := context.Cause(ctx); err != nil || wanted(order) {
			return order, err
		}
		select {
		case <-reordered:
		case <-ctx.Done():
		}
	}
}

package scheduler

import (
	"context"

	"github.com/axcrew/axcrew/proto"
)

// Sync passes on a device's request without waiting for the answer. reply is
// called on the scheduler's goroutine, and not at all if that has stopped.
func (s *Scheduler) Sync(ctx context.Context, id proto.DeviceID, sync proto.Sync, reply func(proto.SyncReply)) {
	var answer proto.SyncReply
	_ = s.enqueue(ctx, input{
		decide: func() {
			answer = s.withLimits(s.crew.Sync(id, sync))
			// From an old state, a hello could get an attempt that has already run, and reports be dropped as unknown.
			s.mustLead = s.mustLead || sync.Hello != nil || len(sync.Reports) > 0
		},
		done: func(err error) {
			if err != nil {
				answer = proto.SyncReply{Error: errUnavailable}
			}
			reply(answer)
		},
	})
}

// Disconnected notes that a connection of a device has closed.
func (s *Scheduler) Disconnected(ctx context.Context, id proto.DeviceID) {
	_ = s.enqueue(ctx, input{decide: func() { s.crew.Disconnected(id) }, done: func(error) {}})
}

// ListDevices describes every device, in the order of pairing.
func (s *Scheduler) ListDevices(ctx context.Context) ([]proto.Device, error) {
	return look(ctx, s, func() []proto.Device { return s.crew.Devices() })
}

// Revoke cuts off the device with the given ID or name.
func (s *Scheduler) Revoke(ctx context.Context, ref string, by proto.Actor) (proto.Device, error) {
	return change(ctx, s, func() (proto.Device, error) { return s.crew.Revoke(ref, by) })
}

// SetDraining stops or resumes giving work to the device with the given ID or name.
func (s *Scheduler) SetDraining(ctx context.Context, ref string, draining bool, by proto.Actor) (proto.Device, error) {
	return change(ctx, s, func() (proto.Device, error) { return s.crew.SetDraining(ref, draining, by) })
}

// Status fills in the parts of a status that the scheduler knows.
func (s *Scheduler) Status(ctx context.Context) (proto.Status, error) {
	return look(ctx, s, func() proto.Status {
		status := s.crew.Status()
		status.Seq = s.head.Seq
		return status
	})
}

// Claim fences out any earlier scheduler, and returns a number that is higher than that one's.
func (s *Scheduler) Claim(ctx context.Context) (term uint64, err error) {
	return do(ctx, s, func() error {
		s.mustLead = true
		return nil
	}, func() uint64 { return uint64(s.head.Position) })
}

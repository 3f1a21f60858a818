package scheduler

import (
	"context"

	"github.com/axcrew/axcrew/proto"
)

// Sync passes on a device's request without waiting for the answer. reply is
// called on the scheduler's goroutine, and not at all if that has stopped.
func (s *Scheduler) Sync(ctx context.Context, id proto.DeviceID, sync proto.Sync, reply func(proto.SyncReply)) {
	var answer proto.SyncReply
	_ = s.post(ctx, transaction{
		decide: func(tx *Tx) error {
			answer = tx.Crew.Sync(id, sync)
			for i := range answer.Assignments {
				if a := &answer.Assignments[i]; a.Task.IsAgent() {
					a.Subagents = s.parts.Subagents(tx.Crew.Run(a.Attempt.Run).Plan.Name)
				}
			}
			// A scheduler that has been replaced could answer a hello with an attempt that
			// has already run, or drop reports as unknown. A write proves that this one has not.
			tx.mustWrite = tx.mustWrite || sync.Hello != nil || len(sync.Reports) > 0
			return nil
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
	_ = s.post(ctx, transaction{
		decide: func(tx *Tx) error {
			tx.Crew.Disconnected(id)
			return nil
		},
		done: func(error) {},
	})
}

// ListDevices describes every device, in the order of pairing.
func (s *Scheduler) ListDevices(ctx context.Context) ([]proto.Device, error) {
	return Do(ctx, s, func(tx *Tx) ([]proto.Device, error) { return tx.Crew.Devices(), nil })
}

// Revoke cuts off the device with the given ID or name.
func (s *Scheduler) Revoke(ctx context.Context, ref string, by proto.Actor) (proto.Device, error) {
	return Do(ctx, s, func(tx *Tx) (proto.Device, error) { return tx.Crew.Revoke(ref, by) })
}

// SetDraining stops or resumes giving work to the device with the given ID or name.
func (s *Scheduler) SetDraining(ctx context.Context, ref string, draining bool, by proto.Actor) (proto.Device, error) {
	return Do(ctx, s, func(tx *Tx) (proto.Device, error) { return tx.Crew.SetDraining(ref, draining, by) })
}

// Status fills in the parts of a status that the scheduler knows.
func (s *Scheduler) Status(ctx context.Context) (proto.Status, error) {
	var status proto.Status
	err := s.Do(ctx, func(tx *Tx) error {
		tx.AfterCommit(func() {
			status = tx.Crew.Status()
			status.Seq = tx.Seq()
		})
		return nil
	})
	return status, err
}

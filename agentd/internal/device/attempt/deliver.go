package attempt

import (
	"context"
	"errors"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

const (
	// partingTime is how long a daemon that is stopping goes on handing on work. The next one does the rest.
	partingTime = 3 * time.Second
	// After slowDelivery, people are told what the task waits for. After flushDelay, its files are flushed.
	slowDelivery, flushDelay = time.Second, 5 * time.Second
	// artifactsAfterStop is how long a task that the gateway has stopped may still take to send its artifacts.
	artifactsAfterStop = time.Minute
)

// deliver hands on the work of a task that has ended, and returns its result. Its only error is errLeft.
func (a *Attempt) deliver() (proto.Result, error) {
	saved := a.record.get().Ending
	if !a.workspace.LeavesWork() {
		return saved.Result, nil
	}
	ctx, cancel := outlast(a.serving, partingTime)
	defer cancel()
	defer time.AfterFunc(slowDelivery, a.announceFinish).Stop()
	defer time.AfterFunc(flushDelay, a.flushFiles).Stop()

	ending := workspace.Ending{
		Result: saved.Result, Answer: saved.Answer, Lingers: a.Lingers(),
		Hurry: func() (context.Context, context.CancelFunc) { return outlast(a.dismissed, artifactsAfterStop) },
	}
	if saved.Uncollected {
		ending.Collect = a.collectAgain
	}
	result, err := a.workspace.Deliver(ctx, ending)
	if err != nil {
		return result, errLeft
	}
	return result, nil
}

// keepAll ends an attempt whose folders cannot be taken over from an earlier daemon. Its only error is errLeft.
func (a *Attempt) keepAll(result proto.Result, why error) (proto.Result, error) {
	ctx, cancel := outlast(a.serving, partingTime)
	defer cancel()
	var err error
	if result.Kept, err = a.workspace.KeepAll(ctx, "it could not be taken up again: "+why.Error()); err != nil {
		return result, errLeft
	}
	return result, nil
}

// TellKept tries once more to tell the gateway where the work is kept, if [Attempt.Run] could not.
func (a *Attempt) TellKept() error { return a.workspace.TellKept(a.serving) }

// collectAgain fetches the files that a sandbox has left on the cluster.
func (a *Attempt) collectAgain(ctx context.Context) error {
	box, err := a.openRemote(ctx, sandbox.Spec{})
	if err != nil {
		return err
	}
	return errors.Join(box.Collect(ctx), box.Suspend())
}

func (a *Attempt) announceFinish() { a.reporter.Post(proto.Report{Finish: &proto.Finish{}}) }

// flushFiles makes the ending hold even after a power cut.
func (a *Attempt) flushFiles() {
	if e := a.record.get().Ending; e.Boot != 0 && e.survived() {
		hostfs.Flush()
		_ = a.record.save(func(r *record) { r.Ending.Boot = 0 })
	}
}

// outlast returns a context that ends a while after ctx does. If that has ended already, the while starts now.
func outlast(ctx context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(while, cancel) })
	return longer, func() { stop(); cancel() }
}

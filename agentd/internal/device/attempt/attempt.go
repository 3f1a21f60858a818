// Package attempt runs one attempt at a task on a device, from its assignment to its result.
package attempt

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/device/outside"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/proto"
)

// Device is what attempts need of the device that they run on.
type Device struct {
	workspace.Device
	Config  config.Config
	Secrets secret.Store
	// Cluster runs the tasks that fit one. It may be nil.
	Cluster Cluster
	// Registries are those that images may come from.
	Registries []egress.Rule
	Slots      Slots
	// Network is whether a sandbox can be given a way out.
	Network bool
	Outbox  report.Outbox
	// Confirm returns once the device is sure that it has not slept through losing its attempts.
	Confirm func(context.Context) error
}

// Cluster is a back end whose sandboxes are [sandbox.Remote].
type Cluster interface {
	sandbox.Backend
	// Discard removes what a suspended sandbox has left, if anything.
	Discard(name string) error
}

// Attempt is one try at a task.
type Attempt struct {
	*proto.Assignment
	device    *Device
	record    recorder
	reporter  *report.Reporter
	workspace *workspace.Workspace
	clock     atomic.Pointer[countdown]
	// resumed is whether its folders are those of an earlier daemon.
	resumed bool
	// unreadable is set if that daemon's record cannot be read.
	unreadable error

	// These are set as the attempt gets under way.
	secrets map[proto.SecretRef]string
	grant   *outside.Grant
	box     taskBox
	output  io.WriteCloser

	// prepared is set once its workspaces are ready, and shells while an operator can have one.
	prepared atomic.Bool
	shells   atomic.Pointer[taskBox]
	// services has a goroutine for each, which ends with the sandbox. Until serviceWanted is cleared, one that ends is reported.
	services      sync.WaitGroup
	serviceWanted atomic.Bool
	// harness is set while an agent works. The proxy reads it.
	harness atomic.Pointer[harness.Harness]

	// serving ends when the daemon stops. ctx ends then too, or with a cause when the task must stop.
	ctx, serving context.Context
	stop         context.CancelCauseFunc
	// dismissed ends when the gateway says to stop.
	dismissed context.Context
	dismiss   context.CancelFunc
}

// errLeft means that the daemon is stopping, and that the next one is to carry on with the attempt.
var errLeft = errors.New("left for the next daemon")

// New prepares an attempt. Ending ctx interrupts it: a command then has an
// unknown outcome, while an agent, a suspended task or an upload is left to be resumed.
func New(ctx context.Context, device *Device, assignment *proto.Assignment) *Attempt {
	a := &Attempt{Assignment: assignment, device: device, serving: ctx, reporter: report.New(assignment.Attempt, device.Outbox)}
	a.record.dir, a.record.makeRoom = filepath.Join(device.Dir, Slug(a.Attempt)), device.MakeRoom
	a.workspace = workspace.New(&device.Device, a.record.dir, assignment, a.reporter)
	a.ctx, a.stop = context.WithCancelCause(ctx)
	a.dismissed, a.dismiss = context.WithCancel(context.Background())
	return a
}

// Recover looks at what an earlier daemon left of the attempt, and reports whether there is more to do.
// A command is never run again, unless it was suspended, but what it wrote is handed on.
func (a *Attempt) Recover() bool {
	if err := a.record.load(); err != nil {
		a.resumed, a.unreadable = true, report.Failf(proto.CauseUnknown, "%s, and cannot read its record: %v", Interrupted(a.device.Name).Reason, err)
		return true
	}
	a.record.set(func(r *record) {
		doubted := r.Phase == delivering && r.Ending.Result.Cause == "" && (!r.Ending.survived() || r.Ending.Uncollected)
		if doubted || r.Phase == working && !a.Task.IsBuiltInAgent() {
			r.Phase, r.Ending = delivering, ending{Result: Interrupted(a.device.Name), Uncollected: a.onCluster()}
		}
	})
	a.resumed = a.record.get().Phase != ""
	return a.resumable()
}

func (a *Attempt) resumable() bool {
	phase := a.record.get().Phase
	return phase == suspended || phase == delivering || a.Task.IsBuiltInAgent()
}

// Close frees an attempt that has run, or never will.
func (a *Attempt) Close() { a.stop(nil) }

// Fail stops the task, for a reason of the device's own. What it has done is still handed on.
func (a *Attempt) Fail(cause proto.Cause, reason string) {
	a.stop(report.Failure{Cause: cause, Reason: reason})
}

// Obey takes the gateway's latest word on the attempt.
func (a *Attempt) Obey(order proto.Order) {
	if order.Stop != "" {
		a.Fail(order.Stop, "stopped by the gateway")
		a.dismiss()
	}
	a.reporter.Receive(order)
}

// Slug names an attempt's folder and its agent's session.
func Slug(id proto.AttemptID) string {
	return fmt.Sprintf("task-%.8x", sha256.Sum256([]byte(id.String())))
}

// Interrupted is the result of a command that was running when its device stopped.
func Interrupted(deviceName string) proto.Result {
	return proto.Result{Cause: proto.CauseUnknown, Reason: "outcome unknown: " + deviceName + " stopped while the task was running"}
}

// Run does the work, and posts the result once nothing that the task started
// is left. A `debug` task's sandbox is the exception: see [Attempt.Lingers].
// It returns where work that could not be handed on is kept, if there is any.
func (a *Attempt) Run() *proto.Kept {
	defer a.Close()
	a.startClock()
	defer a.clock.Load().stop()
	result, err := a.execute()
	if err != nil {
		a.leave()
		return nil
	}
	shares := result.Cause == "" && a.box.Remote != nil && !a.sawSecret() && !a.Lingers()
	if shares {
		a.workspace.ShareBuilds()
	}
	result.Reason = a.reporter.Reason(result.Reason)
	passOn := func() {}
	if !a.Lingers() {
		// It comes before the result, which may bring the next task at once. A build's files name its path, so the next must have the same.
		passOn = a.workspace.PassOn(shares && a.box.Path(sandbox.Workspace) == sandbox.Workspace)
	}
	a.reporter.Post(proto.Report{Result: &result})
	if a.record.get().Phase != "" {
		_ = a.device.Outbox.Save() // until then, a later daemon needs the record
	}
	if result.Kept == nil { // On a full disk, the record may be all that tells a later daemon to keep the folder.
		a.record.erase()
	}
	passOn()
	if !a.Lingers() {
		a.cleanUp()
	}
	return result.Kept
}

// execute takes the attempt through its phases. Its only error is errLeft.
func (a *Attempt) execute() (proto.Result, error) {
	if err := a.setUp(); err != nil {
		result, left := a.explain(proto.Result{}, err)
		if left != nil || !a.resumed {
			return result, left
		}
		return a.keepAll(result, err)
	}
	if a.Task.Push != "" {
		return a.explain(a.workspace.Push(a.ctx))
	}
	if a.record.get().Phase != delivering {
		var (
			e   ending
			err error
		)
		outcome := a.workInStints(&e)
		a.clock.Load().stop()
		e.Result, err = a.explain(e.Result, outcome)
		if ran := a.box.Remote != nil || a.resumed; err != nil || !ran || !a.workspace.LeavesWork() {
			return e.Result, err
		}
		e.Boot = bootTime()
		// Without the record, the work can still be handed on, unless the daemon stops first.
		_ = a.record.save(func(r *record) { r.Phase, r.Ending = delivering, e })
	}
	a.clock.Load().stop()
	return a.deliver()
}

// explain gives a result the cause and the reason that an error stands for. Its only error is errLeft.
func (a *Attempt) explain(result proto.Result, err error) (proto.Result, error) {
	if stopped := context.Cause(a.ctx); err != nil && stopped != nil {
		err = stopped
	}
	f, failed := errors.AsType[report.Failure](err)
	switch {
	case failed:
		result.Cause, result.Reason = f.Cause, f.Reason
	case err == nil:
	case a.ctx.Err() == nil:
		result.Cause, result.Reason = proto.CauseSetup, err.Error()
	case a.resumable():
		return result, errLeft
	default:
		result = Interrupted(a.device.Name)
	}
	return result, nil
}

// leave keeps the attempt's folders for the next daemon.
func (a *Attempt) leave() {
	if box := a.shells.Swap(nil); box != nil {
		_ = box.Close()
	}
	switch a.record.get().Phase {
	case working:
		a.saveTime()
	case delivering:
		a.flushFiles()
	default:
	}
	a.workspace.Release()
}

func (a *Attempt) cleanUp() {
	a.services.Wait()
	a.workspace.Release()
	a.workspace.Remove()
	if a.onCluster() {
		_ = a.device.Cluster.Discard(Slug(a.Attempt)) // the device's next sweep tries again
	}
}

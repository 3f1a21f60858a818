// Package attempt runs one attempt at a task on a device, from its assignment to its result.
package attempt

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/buildcache"
	"github.com/axcrew/axcrew/agentd/internal/config"
	"github.com/axcrew/axcrew/agentd/internal/courier"
	"github.com/axcrew/axcrew/agentd/internal/kernel"
	"github.com/axcrew/axcrew/agentd/internal/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/secret"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

// savePatience is how long an attempt that is told to stop may still take to hand on its work.
const savePatience = time.Minute

// Device is what attempts need of the device that they run on.
type Device struct {
	Name      string
	Config    config.Config
	Secrets   secret.Store
	Sandboxes sandbox.Backend
	// Cluster runs the tasks that have an image. It may be nil.
	Cluster Cluster
	Slots   Slots
	// Network is whether a sandbox can be given a way out.
	Network bool
	// Dir has a folder for each attempt.
	Dir   string
	Cache *repocache.Cache
	Reach repocache.Reach
	// Courier has no token yet.
	Courier courier.Courier
	Outbox  Outbox
	// MakeRoom frees what disk space it can, so that work can be handed on. It returns once it has.
	MakeRoom func()
	// Confirm returns once the device is sure that it has not slept through losing its attempts.
	Confirm func(context.Context) error
}

// Cluster is a back end whose sandboxes are [sandbox.Remote].
type Cluster interface {
	sandbox.Backend
	// Discard removes what a suspended sandbox has left, if anything.
	Discard(name string) error
}

// Outbox carries reports to the gateway.
type Outbox interface {
	Post(proto.Report)
	// AwaitRoom reports whether there is room for a report that could be done without.
	AwaitRoom() bool
}

// Attempt is one try at a task.
type Attempt struct {
	*proto.Assignment
	device *Device
	clock  *countdown

	// These are set as the attempt gets under way.
	dir       string
	secrets   map[proto.SecretRef]string
	grant     grant
	mask      secret.Mask
	layout    layout
	checkouts []*checkout
	cached    []*repocache.Entry
	builds    *buildcache.Cache
	box       taskBox
	output    io.WriteCloser
	// suspended is whether the attempt has been set aside, and has not started again.
	suspended bool
	// resumed is whether its folders are those of an earlier daemon.
	resumed bool
	// ending is set if an earlier daemon has left only its work to hand on.
	ending *ending
	// prepared is set once its workspaces are ready, and shells while an operator can have one.
	prepared atomic.Bool
	shells   atomic.Pointer[taskBox]
	// kernel is set while an agent works. The proxy reads it.
	kernel atomic.Pointer[kernel.Kernel]

	// ctx ends, with a cause, when the task must stop. What it did can be handed on until saving ends.
	// Both end when the daemon stops serving.
	ctx, saving, serving context.Context
	stop                 context.CancelCauseFunc
	stopSaving           context.CancelFunc

	mu    sync.Mutex
	order proto.Order
	// reordered is closed when order is replaced.
	reordered chan struct{}
}

// failure is an error that says how an attempt ended.
type failure struct {
	cause  proto.Cause
	reason string
}

func (f failure) Error() string { return f.reason }

func failf(cause proto.Cause, format string, args ...any) error {
	return failure{cause, fmt.Sprintf(format, args...)}
}

// New prepares an attempt. Ending ctx interrupts it: a command then has an
// unknown outcome, while an agent, a suspended task or an upload is left to be resumed.
func New(ctx context.Context, device *Device, assignment *proto.Assignment) *Attempt {
	a := &Attempt{Assignment: assignment, device: device, serving: ctx, reordered: make(chan struct{})}
	a.saving, a.stopSaving = context.WithCancel(ctx)
	a.ctx, a.stop = context.WithCancelCause(ctx)
	return a
}

// Recover looks at what an earlier daemon left of the attempt, and reports whether it can go on.
// A command is never run again, unless it was suspended.
func (a *Attempt) Recover() bool {
	a.locate()
	_, err := os.Stat(filepath.Join(a.dir, suspendedFile))
	a.suspended, a.ending = err == nil, a.savedEnding()
	return a.resumable()
}

func (a *Attempt) resumable() bool { return a.suspended || a.ending != nil || a.Task.IsBuiltInAgent() }

func (a *Attempt) locate() { a.dir = filepath.Join(a.device.Dir, Slug(a.Attempt)) }

// Close frees an attempt that has run, or never will.
func (a *Attempt) Close() {
	a.stop(nil)
	a.stopSaving()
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
func (a *Attempt) Run() {
	defer a.Close()
	timeout := a.Task.Timeout.Or(proto.DefaultTimeout)
	a.mu.Lock()
	a.clock = startCountdown(timeout, func() { a.stop(failf(proto.CauseTimeout, "timed out after %s", proto.Duration(timeout))) })
	a.mu.Unlock()
	defer a.clock.stop()

	result, err := a.execute()
	if errors.Is(err, errLeft) {
		a.leave()
		return
	}
	if stopped := context.Cause(a.ctx); err != nil && stopped != nil {
		err = stopped
	}
	f, failed := errors.AsType[failure](err)
	switch {
	case failed:
		result.Cause, result.Reason = f.cause, f.reason
	case err == nil:
	case a.ctx.Err() == nil:
		result.Cause, result.Reason = proto.CauseSetup, err.Error()
	case a.resumable():
		a.leave()
		return
	default:
		result = Interrupted(a.device.Name)
	}
	result.Reason = fmt.Sprintf("%.2000s", a.mask.String(result.Reason))
	a.post(proto.Report{Result: &result})
	if !a.Lingers() {
		a.cleanUp()
	}
}

// leave keeps the attempt's folders for the next daemon.
func (a *Attempt) leave() {
	if box := a.shells.Swap(nil); box != nil {
		_ = box.Close()
	}
	a.release()
}

func (a *Attempt) cleanUp() {
	a.removeFolders()
	a.release()
	if a.Task.Image != "" && a.device.Cluster != nil {
		_ = a.device.Cluster.Discard(Slug(a.Attempt)) // the device's next sweep tries again
	}
}

func (a *Attempt) post(r proto.Report) {
	r.Attempt = a.Attempt
	a.device.Outbox.Post(r)
}

// execute does the task. With an error, the result has all but its cause and reason.
func (a *Attempt) execute() (result proto.Result, err error) {
	if err := a.checkAllowed(); err != nil {
		return result, err
	}
	if a.grant, err = a.readGrant(); err != nil {
		return result, err
	}
	if a.secrets, err = a.readSecrets(); err != nil {
		return result, err
	}
	if err := a.prepare(); err != nil {
		return result, err
	}
	if e := a.ending; e != nil && a.resumed {
		a.clock.stop()
		return a.finish(e.Result, e.Answer, e.err())
	} else if e != nil {
		return result, failf(proto.CauseOutput, "%s stopped, and no longer has the task's work", a.device.Name)
	}
	if conflicts := a.conflicts(); len(conflicts) > 0 && !a.Task.IsAgent() {
		return result, failf(proto.CauseConflict, "the work of its needs conflicts in %s", commits.Some(conflicts))
	}
	if a.Task.Push != "" {
		err = a.push(&result)
		return result, err
	}
	answer, err := a.workInStints(&result)
	if a.clock.stop(); a.box.Sandbox == nil && !a.suspended && !a.resumed {
		return result, err // nothing has run
	}
	if err == nil && a.builds != nil && len(a.secrets)+len(a.grant.hidden) == 0 && !a.Lingers() {
		a.builds.Share()
	}
	return a.finish(result, answer, err)
}

// Fail stops the task, for a reason of the device's own. What it has done is still handed on.
func (a *Attempt) Fail(cause proto.Cause, reason string) { a.stop(failure{cause, reason}) }

package attempt

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/outputs"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/proto"
)

// work opens the task's sandbox, and runs the task until it ends or ctx does. It leaves the ending's cause to the caller.
func (a *Attempt) work(ctx context.Context, e *ending) error {
	var tail *report.Tail
	if a.Task.Revise != nil {
		tail = new(report.Tail)
		defer func() { e.Result.Tail = strings.ToValidUTF8(string(*tail), "") }()
	}
	a.output = a.reporter.Output(tail)
	defer a.output.Close()
	box, err := a.open(ctx, a.output)
	if err != nil {
		e.Uncollected = a.onCluster() && a.resumed
		return err
	}
	a.box = box
	a.admitShells(&a.box)
	e.Answer, err = a.perform(ctx, &e.Result)
	a.serviceWanted.Store(false)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if a.Task.IsAgent() && err != nil && !a.goesOnAfter(err) {
		a.announceFinish()
	}
	if lost := a.leaveSandbox(err); lost != nil {
		e.Uncollected = true
		if err == nil || errors.Is(err, errSuspended) {
			err = report.Failf(proto.CauseOutput, "its files cannot be fetched from the cluster: %v", lost)
		}
	}
	values, mistake := a.readOutputs()
	if err == nil {
		err = mistake
	}
	if e.Answer != "" {
		values["result"] = e.Answer
	}
	for key, value := range values {
		if e.Result.Outputs == nil {
			e.Result.Outputs = map[string]string{}
		}
		e.Result.Outputs[a.reporter.Secrets.Mask(key)] = value
	}
	return err
}

// readOutputs returns what the task has set, which is never nil, and what is wrong with that.
func (a *Attempt) readOutputs() (map[string]string, error) {
	values, err := a.workspace.Outputs()
	if err != nil {
		return values, report.Failf(proto.CauseOutput, "AX_OUTPUT: %v", err)
	}
	// A mistake is quoted and cut, which could leave half a secret.
	for key, value := range values {
		values[key] = a.reporter.Secrets.Mask(value)
	}
	if err := outputs.Schemas(a.Task.Outputs).Check(values); err != nil {
		return values, report.Failf(proto.CauseOutput, "%v", err)
	}
	return values, nil
}

// goesOnAfter reports whether the task will start again after its work has ended with outcome.
func (a *Attempt) goesOnAfter(outcome error) bool {
	return errors.Is(outcome, errSuspended) || errors.Is(outcome, context.Canceled) && a.Task.IsBuiltInAgent()
}

func (a *Attempt) perform(ctx context.Context, result *proto.Result) (answer string, err error) {
	if a.Task.NeedsModel() {
		if answer, err = a.runAgent(ctx, result); err != nil || a.Task.IsBuiltInAgent() {
			return answer, err
		}
	}
	a.announcePrepared()
	switch {
	case a.Task.Agent != "":
		return a.runOutside(ctx, result)
	case a.Task.Idle:
		<-ctx.Done()
		return "", context.Cause(ctx)
	case a.Task.Run != "":
		return "", a.runScript(ctx, a.box, a.Task.Run, a.output, result)
	}
	return "", a.run(ctx, a.box, a.Task.Command, a.output, result)
}

func (a *Attempt) announcePrepared() {
	if a.Task.NeedsPreparing() {
		a.prepared.Store(true)
		a.reporter.Post(proto.Report{Stage: proto.StagePrepared})
	}
}

// leaveSandbox ends what the task started, unless its sandbox is to stay for
// debugging, and sees that the attempt's folders have all that it wrote.
func (a *Attempt) leaveSandbox(outcome error) error {
	stays := a.Task.Debug && !errors.Is(outcome, errSuspended) && a.serving.Err() == nil && a.dismissed.Err() == nil
	if !stays {
		a.admitShells(nil)
		a.box.Stop()
	}
	ctx, cancel := outlast(a.serving, partingTime)
	defer cancel()
	if err := a.box.Collect(ctx); err != nil || a.goesOnAfter(outcome) { // its files are needed again
		a.admitShells(nil)
		return cmp.Or(err, a.box.Suspend())
	}
	if !stays {
		_ = a.box.Close() // it has no failure that would change the result
	}
	return nil
}

package attempt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// work opens the task's sandbox, and runs the task until it ends or ctx does.
func (a *Attempt) work(ctx context.Context, result *proto.Result) (answer string, err error) {
	a.output = &sharedOutput{w: a.mask.Writer(newOutput(a))}
	box, err := a.open(a.output)
	if err != nil {
		return "", err
	}
	a.box = box
	a.admitShells(&a.box)
	answer, err = a.perform(ctx, result)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	lost := a.leaveSandbox(err)
	_ = a.output.Close()
	if lost != nil && a.serving.Err() != nil {
		err = a.serving.Err() // the folders lack its work, so there is no ending to leave
	} else if lost != nil && (err == nil || errors.Is(err, errSuspended)) {
		err = failf(proto.CauseOutput, "%v", lost)
	}

	outputs, outputsErr := readOutputs(filepath.Join(a.dir, exchangeDir))
	if err == nil && outputsErr != nil {
		err = failf(proto.CauseOutput, "AX_OUTPUT: %v", outputsErr)
	}
	if answer != "" {
		outputs["result"] = answer
	}
	for key, value := range outputs {
		if result.Outputs == nil {
			result.Outputs = map[string]string{}
		}
		result.Outputs[a.mask.String(key)] = a.mask.String(value)
	}
	return answer, err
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
		return "", a.runScript(ctx, a.Task.Run, a.output, result)
	}
	return "", a.run(ctx, a.Task.Command, a.output, result)
}

func (a *Attempt) announcePrepared() {
	if a.Task.NeedsPreparing() {
		a.prepared.Store(true)
		a.post(proto.Report{Stage: proto.StagePrepared})
	}
}

// leaveSandbox ends what the task started, unless its sandbox is to stay for
// debugging, and sees that the attempt's folders have all that it wrote.
func (a *Attempt) leaveSandbox(outcome error) (err error) {
	order, _ := a.orders()
	suspended, interrupted := errors.Is(outcome, errSuspended), outcome != nil && a.saving.Err() != nil
	stays := a.Task.Debug && !suspended && !interrupted && order.Stop == ""
	if !stays {
		a.admitShells(nil)
	}
	if remote, ok := a.box.Sandbox.(sandbox.Remote); ok {
		if !stays {
			remote.Stop()
		}
		if err = remote.Collect(a.saving); err != nil {
			err = fmt.Errorf("its files cannot be fetched from the cluster: %w", err)
		}
		if suspended && err == nil || interrupted && a.Task.IsAgent() {
			return remote.Suspend()
		}
	}
	if !stays {
		_ = a.box.Close() // it has no failure that would change the result
	}
	return err
}

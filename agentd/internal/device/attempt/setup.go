package attempt

import (
	"context"
	"fmt"
	"io"

	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// runSetup runs the task's setup in a sandbox of its own, unless the device has its result already.
func (a *Attempt) runSetup(ctx context.Context, root sandbox.Root, output io.Writer) error {
	setup := a.Task.Setup
	if setup == nil {
		return nil
	}
	err := a.workspace.SetUp(ctx, []any{a.device.Config.Crew.Env, root.Layers}, func(open workspace.Stage) error {
		spec := sandbox.Spec{Limits: a.limits(), Root: root}
		if a.Task.Sandbox != proto.SandboxNone && (a.device.Network || len(setup.Egress) > 0) {
			proxy, err := a.proxy(setup.Egress, nil, output)
			if err != nil {
				return err
			}
			proxy.Lead(&spec, proxy.Policy.Allow)
		}
		own, err := a.variables(setup.Env)
		if err != nil {
			return err
		}
		spec.Env = append(a.ownersVariables(), own...)
		opened, err := open(spec)
		if err != nil {
			return err
		}
		defer opened.Close()
		box := taskBox{Remote: opened, dir: a.workspace.PathIn(opened, a.workspace.CommandFolder())}
		return a.runScript(ctx, box, setup.Run, output, new(proto.Result)) // Its exit code is not the task's.
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("its setup failed: %s", err.Error()) // not wrapped: the cause is not that of the task's own command
}

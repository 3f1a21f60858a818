package attempt

import (
	"context"
	"io"
	"path"

	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/script"
	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

func (a *Attempt) runScript(ctx context.Context, box taskBox, text string, output io.Writer, result *proto.Result) error {
	argv, err := a.saveScript(box, text)
	if err != nil {
		return err
	}
	return a.run(ctx, box, argv, output, result)
}

// saveScript returns the command that runs a script. That is passed as a file, since an argument could not hold a long one.
func (a *Attempt) saveScript(box taskBox, text string) ([]string, error) {
	name := script.Name(a.Task.Shell)
	files, err := box.FilesAt(workspace.ExchangeFolder)
	if err == nil {
		err = files.WriteFile(name, []byte(text), 0o600)
	}
	if err != nil {
		return nil, err
	}
	return script.Command(text, a.Task.Shell, path.Join(box.Path(workspace.ExchangeFolder), name)), nil
}

// run records a command's exit code, and fails unless that is 0 and the command was left to finish.
func (a *Attempt) run(ctx context.Context, box taskBox, argv []string, output io.Writer, result *proto.Result) error {
	exit, err := box.Run(ctx, sandbox.Command{Argv: argv, Stdout: output})
	if err != nil {
		return err
	}
	result.ExitCode = &exit.Code
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exit.OutOfMemory:
		return report.Failf(proto.CauseOutOfMemory, "out of memory: it went past resources.limits.memory")
	case exit.TooManyProcesses:
		return report.Failf(proto.CauseExit, "killed: it started more processes than %s has room for", a.device.Name)
	case exit.Code != 0:
		return report.Failf(proto.CauseExit, "exit code %d", exit.Code)
	}
	return nil
}

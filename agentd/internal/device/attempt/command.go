package attempt

import (
	"context"
	"crypto/rand"
	"io"
	"path"

	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/workspace"

	"github.com/axcrew/axcrew/agentd/internal/device/script"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// runScript passes the script as a file, since an argument could not hold a long one.
func (a *Attempt) runScript(ctx context.Context, text string, output io.Writer, result *proto.Result) (err error) {
	// The task can write to that folder, so the name is one that it cannot have put a link at.
	name := "script-" + rand.Text()[:12]
	files, err := a.box.FilesAt(workspace.ExchangeFolder)
	if err == nil {
		err = files.WriteFile(name, []byte(text), 0o600)
	}
	if err != nil {
		return err
	}
	inBox := path.Join(a.box.Path(workspace.ExchangeFolder), name)
	return a.run(ctx, script.Command(text, a.Task.Shell, inBox), output, result)
}

// run records a command's exit code, and fails unless that is 0 and the command was left to finish.
func (a *Attempt) run(ctx context.Context, argv []string, output io.Writer, result *proto.Result) error {
	exit, err := a.box.Run(ctx, sandbox.Command{Argv: argv, Stdout: output})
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

package attempt

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// runCommand runs a task's script or argv.
func (a *Attempt) runCommand(result *proto.Result) error {
	if a.Task.Run != "" {
		return a.runScript(a.Task.Run, a.output, result)
	}
	return a.run(a.Task.Command, a.output, result)
}

// runScript passes the script as a file, since an argument could not hold a long one.
func (a *Attempt) runScript(script string, output io.Writer, result *proto.Result) error {
	// The task can write to that folder, so the name is one that it cannot have put a link at.
	name := "script-" + rand.Text()[:12]
	if err := os.WriteFile(filepath.Join(a.dir, exchangeDir, name), []byte(script), 0o600); err != nil {
		return err
	}
	return a.run([]string{"sh", "-e", path.Join(a.box.Path(exchangeTarget), name)}, output, result)
}

// run records a command's exit code, and fails unless that is 0 and the command was left to finish.
func (a *Attempt) run(argv []string, output io.Writer, result *proto.Result) error {
	exit, err := a.box.Run(a.ctx, sandbox.Command{Argv: argv, Stdout: output})
	if err != nil {
		return err
	}
	result.ExitCode = &exit.Code
	switch {
	case a.ctx.Err() != nil:
		return context.Cause(a.ctx)
	case exit.OutOfMemory:
		return failf(proto.CauseOutOfMemory, "out of memory: it went past resources.limits.memory")
	case exit.Code != 0:
		return failf(proto.CauseExit, "exit code %d", exit.Code)
	}
	return nil
}

// Package shell holds the tools that run commands in the sandbox.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto/acp"
)

const defaultTimeout, maxTimeout = 300, 6 * 60 * 60 // seconds

// unattended keeps programs from waiting for a person who is not there.
var unattended = []string{"GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "EDITOR=false", "VISUAL=false", "PAGER=cat", "GIT_PAGER=cat", "TERM=dumb", "NO_COLOR=1"}

// A Shell runs a session's commands, and owns its background jobs.
type Shell struct {
	box sandbox.Sandbox
	// noBash is set once bash has turned out to be missing.
	noBash atomic.Bool

	mu   sync.Mutex
	jobs map[string]*job
}

// New returns a Shell on box.
func New(box sandbox.Sandbox) *Shell { return &Shell{box: box, jobs: map[string]*job{}} }

// Tools returns "shell" and "job".
func (s *Shell) Tools() []tool.Tool {
	return []tool.Tool{
		tool.New("shell", "Run a bash script from the workspace root, in a new shell with no input or terminal. Returns its output and exit code.", s.plan),
		tool.New("job", "Get the new output of a background command, or stop it.", s.planJob),
	}
}

type params struct {
	Command    string `json:"command"`
	Timeout    int    `json:"timeout,omitempty" jsonschema:"Seconds; default 300"`
	Background bool   `json:"background,omitempty" jsonschema:"Return a job ID at once, as for a server"`
}

func (s *Shell) plan(p params) (tool.Plan, error) {
	if strings.TrimSpace(p.Command) == "" {
		return tool.Plan{}, errors.New("the command is empty")
	}
	if p.Timeout < 0 || p.Timeout > maxTimeout {
		return tool.Plan{}, fmt.Errorf("timeout is in seconds, at most %d", maxTimeout)
	}
	return tool.Plan{
		Title:   p.Command,
		Kind:    acp.Execute,
		Subject: p.Command,
		Needs:   permission.Script(p.Command),
		Run: func(ctx context.Context, env tool.Env) (tool.Result, error) {
			if p.Background {
				return s.start(ctx, p)
			}
			var out Capture
			code, err := s.run(ctx, p.Command, cmp.Or(p.Timeout, defaultTimeout), &out)
			return report(out.Take(env.Mask), code, err)
		},
	}, nil
}

// A timeout is the number of seconds after which a command was stopped.
type timeout int

func (t timeout) Error() string {
	return fmt.Sprintf("stopped after %d s; give it a longer timeout, or run it in the background", int(t))
}

func (s *Shell) run(ctx context.Context, script string, seconds int, out io.Writer) (int, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second, timeout(seconds))
	defer cancel()
	with := func(program, script string) (sandbox.Exit, error) {
		return s.box.Run(ctx, sandbox.Command{Argv: []string{program, "-c", script}, Env: unattended, Stdout: out})
	}
	program := "bash"
	if s.noBash.Load() {
		program = "sh"
	}
	exit, err := with(program, script)
	if err != nil && ctx.Err() == nil {
		// The fault may be the script's, a missing bash, or the sandbox's.
		if _, broken := with("sh", ":"); broken != nil && ctx.Err() == nil {
			return 0, tool.Halt{Err: fmt.Errorf("the sandbox cannot run commands: %w", broken)}
		}
		if _, missing := with(program, ":"); missing != nil && ctx.Err() == nil {
			s.noBash.Store(true)
			exit, err = with("sh", script)
		}
	}
	return exit.Code, cmp.Or(context.Cause(ctx), err)
}

func report(output string, code int, err error) (tool.Result, error) {
	note := fmt.Sprintf("exit code %d", code)
	if t, ok := errors.AsType[timeout](err); ok {
		note = t.Error()
	} else if err != nil || code == 0 {
		return tool.Result{Text: output}, err
	}
	return tool.Result{Text: annotate(output, note), Failed: true}, nil
}

func annotate(output, note string) string {
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "\n"
	}
	return output + "[" + note + "]"
}

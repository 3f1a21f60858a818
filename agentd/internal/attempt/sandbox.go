package attempt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/secret"
	"github.com/axcrew/axcrew/proto"
)

// An attempt's folder has its workspace, and a folder of files that pass between it and the device.
const (
	workspaceDir   = "workspace"
	exchangeDir    = "exchange"
	exchangeTarget = "/ax"
	outputsFile    = "output"
)

// sandboxSpec prepares the attempt's folder and secrets. The gateway places a
// task only where it may run, but it is the device that has the last word.
func (a *Attempt) sandboxSpec() (spec sandbox.Spec, err error) {
	limits := a.Task.Resources.Limits
	spec = sandbox.Spec{
		Workspace:  filepath.Join(a.dir, workspaceDir),
		Mounts:     []sandbox.Mount{{Source: filepath.Join(a.dir, exchangeDir), Target: exchangeTarget, Writable: true}},
		Unconfined: a.Task.Sandbox == proto.SandboxNone,
		Limits:     sandbox.Limits{CPU: float64(limits.MilliCPU) / 1000, Memory: limits.Memory, Processes: int(limits.Processes)},
	}
	if spec.Unconfined && !a.device.Config.Crew.AllowUnsandboxed {
		return spec, errors.New("this device does not allow `sandbox: none`: see crew.allowUnsandboxed")
	}
	if spec.Env, err = a.environment(); err != nil {
		return spec, err
	}
	if !spec.Unconfined && (a.device.Network || len(a.Task.Egress) > 0) {
		if spec.Egress, err = a.proxy(); err != nil {
			return spec, err
		}
	}
	for _, dir := range []string{a.dir, spec.Workspace, spec.Mounts[0].Source} {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return spec, err
		}
	}
	return spec, nil
}

// environment returns the task's variables, and sets the mask to hide the secrets among them.
func (a *Attempt) environment() (env []string, err error) {
	var secrets []string
	for _, v := range a.Task.Env {
		if v.Secret != nil {
			if v.Value, err = a.device.Secrets.Get(*v.Secret, a.Submitter.Role); err != nil {
				return nil, err
			}
			secrets = append(secrets, v.Value)
		}
		if strings.ContainsRune(v.Value, 0) {
			return nil, fmt.Errorf("the value of %s has a NUL character, which an environment cannot hold", v.Name)
		}
		env = append(env, v.Name+"="+v.Value)
	}
	a.mask = secret.NewMask(secrets...)
	return append(env, "AX_RUN="+string(a.Attempt.Run), "AX_TASK="+a.Attempt.Task,
		"AX_ATTEMPT="+strconv.Itoa(a.Attempt.Number), "AX_DEVICE="+a.device.Name), nil
}

// exchanged returns the name by which commands know a file of the exchange folder.
func (a *Attempt) exchanged(name string) string { return path.Join(a.box.Path(exchangeTarget), name) }

// withEnv adds a variable whose value is known only once the sandbox is open.
type withEnv struct {
	sandbox.Sandbox
	variable string
}

func (s withEnv) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Exit, error) {
	cmd.Env = append([]string{s.variable}, cmd.Env...)
	return s.Sandbox.Run(ctx, cmd)
}

// Remove deletes an attempt's folder, even if the task left parts of it read-only.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

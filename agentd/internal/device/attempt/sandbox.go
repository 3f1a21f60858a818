package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/metadata"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/proto"
)

func (a *Attempt) openLocal(spec sandbox.Spec, output io.Writer) (sandbox.Remote, error) {
	about := metadata.Server{Assignment: a.Assignment, Prepared: a.prepared.Load, Model: a.grant}
	spec.Metadata = about
	if a.Task.Sandbox != proto.SandboxNone && (a.device.Network || len(a.Task.Egress)+len(a.grant.Egress) > 0) {
		proxy, err := a.ownProxy(output)
		if err != nil {
			return nil, err
		}
		proxy.Direct, spec.Metadata = about, proxy
		proxy.Lead(&spec, proxy.Policy.Allow)
	}
	return a.workspace.Open(a.ctx, spec)
}

// openRemote opens a sandbox on the cluster.
func (a *Attempt) openRemote(ctx context.Context, spec sandbox.Spec) (sandbox.Remote, error) {
	if a.device.Cluster == nil {
		return nil, errors.New("this device no longer has a Substrate cluster")
	}
	if err := egress.CheckWithin(a.Task.Egress, a.device.Reach.Hosts); err != nil {
		return nil, err
	}
	spec.Name, spec.Image, spec.Hosts = Slug(a.Attempt), a.Task.Image, a.Task.Egress
	return a.workspace.OpenOn(ctx, a.device.Cluster, spec)
}

// open opens the task's sandbox.
func (a *Attempt) open(ctx context.Context, output io.Writer) (box taskBox, err error) {
	own, err := a.variables(a.Task.Env)
	if err != nil {
		return box, err
	}
	spec := sandbox.Spec{Limits: a.limits()}
	var services []*service
	if a.onCluster() {
		box.Remote, err = a.openRemote(a.ctx, spec)
	} else if services, err = a.gatherLayers(ctx, &spec, output); err == nil {
		box.Remote, err = a.openLocal(spec, output)
	}
	if err != nil {
		return box, err
	}
	box.dir = a.workspace.PathIn(box, a.workspace.CommandFolder())
	defaults, fixed := a.workspace.Env(box)
	box.env = append(slices.Concat(defaults, a.ownersVariables(), own, fixed), "AX_RUN="+string(a.Attempt.Run), "AX_TASK="+a.Attempt.Task,
		"AX_ATTEMPT="+strconv.Itoa(a.Attempt.Number), "AX_DEVICE="+a.device.Name)
	a.serviceWanted.Store(true)
	if err := a.startServices(ctx, box, services, output); err != nil {
		a.serviceWanted.Store(false)
		return box, errors.Join(err, box.Close())
	}
	return box, nil
}

// gatherLayers gets the images and the result of the setup that a local sandbox is made of, and returns the services to start in it.
func (a *Attempt) gatherLayers(ctx context.Context, spec *sandbox.Spec, output io.Writer) (services []*service, err error) {
	if spec.Root, err = a.root(ctx, output); err != nil {
		return nil, err
	}
	if services, err = a.planServices(ctx, spec, output); err != nil {
		return nil, err
	}
	if err := a.runSetup(ctx, spec.Root, output); err != nil {
		return nil, err
	}
	// What an agent leaves outside its commit must not decide the checks that follow it.
	if a.Task.IsAgent() || a.Task.NeedsModel() || a.sawSecret() {
		return services, nil
	}
	return services, a.workspace.ContinueBuild(ctx, spec.Root.Layers)
}

func (a *Attempt) limits() sandbox.Limits {
	limits := a.Task.Resources.Limits
	return sandbox.Limits{CPU: float64(limits.MilliCPU) / 1000, Memory: limits.Memory, Processes: int(limits.Processes)}
}

// ownersVariables returns those that all that runs on this device has, unless it sets them itself.
func (a *Attempt) ownersVariables() []string {
	env := []string{"CI=true"}
	for name, value := range a.device.Config.Crew.Env {
		env = append(env, string(name)+"="+value)
	}
	return env
}

// variables returns KEY=VALUE pairs, with the values of secrets.
func (a *Attempt) variables(vars []proto.EnvVar) (env []string, err error) {
	for _, v := range vars {
		if v.Secret != nil {
			v.Value = a.secrets[*v.Secret]
		}
		if strings.ContainsRune(v.Value, 0) {
			return nil, fmt.Errorf("the value of %s has a NUL character, which an environment cannot hold", v.Name)
		}
		env = append(env, v.Name+"="+v.Value)
	}
	return env, nil
}

// taskBox adds to each command what is known only once the sandbox is open.
type taskBox struct {
	sandbox.Remote
	dir string
	env []string
}

func (b taskBox) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Exit, error) {
	cmd.Env = slices.Concat(b.env, cmd.Env)
	if !path.IsAbs(cmd.Dir) {
		cmd.Dir = path.Join(b.dir, cmd.Dir)
	}
	return b.Remote.Run(ctx, cmd)
}

// agentBox shows an agent one of its task's folders as its whole workspace.
type agentBox struct {
	taskBox
	files sandbox.FS
}

func (a *Attempt) agentBox() (box agentBox, err error) {
	box.taskBox = a.box
	box.dir = a.workspace.PathIn(a.box, a.workspace.AgentFolder())
	box.files, err = box.FilesAt(a.workspace.AgentFolder())
	return box, err
}

func (b agentBox) Files() sandbox.FS { return b.files }

func (b agentBox) Path(target string) string {
	if target == sandbox.Workspace {
		return b.dir
	}
	return b.taskBox.Path(target)
}

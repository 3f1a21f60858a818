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

	"github.com/axcrew/axcrew/agentd/internal/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/secret"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

// checkAllowed refuses what this device must not do. The gateway places a task only
// where it may run, but it is the device that has the last word.
func (a *Attempt) checkAllowed() error {
	if a.Task.Sandbox == proto.SandboxNone && !a.device.Config.Crew.AllowUnsandboxed {
		return errors.New("this device does not allow `sandbox: none`: see crew.allowUnsandboxed")
	}
	if m := a.Task.UseModel; m != nil && !slices.Contains(a.device.Config.InUse(), m.Provider) {
		return fmt.Errorf("this device does not have the provider %s", m.Provider)
	}
	for _, w := range a.Task.Workspaces {
		outside := func(c proto.Checkout) bool { return c.Dir != "." && !proto.IsRelativePath(c.Dir) }
		if !proto.IsWorkspacePath(w.Path) || slices.ContainsFunc(w.Checkouts, outside) {
			return fmt.Errorf("the workspace %s has a path that leads outside it", w.Name)
		}
	}
	return nil
}

// readSecrets returns the values of the task's secrets, and sets the matcher to find them.
func (a *Attempt) readSecrets() (map[proto.SecretRef]string, error) {
	secrets := map[proto.SecretRef]string{}
	var values []secret.Value
	for _, ref := range a.Task.Secrets() {
		value, err := a.device.Secrets.Get(ref, a.Submitter.Role)
		if err != nil {
			return nil, err
		}
		secrets[ref], values = value, append(values, secret.Value{Name: "the secret " + ref.String(), Text: value})
	}
	for _, value := range a.grant.hidden {
		values = append(values, secret.Value{Name: "a credential of the agent " + a.Task.Agent, Text: value})
	}
	a.matcher = secret.NewMatcher(values...)
	return secrets, nil
}

// openBare opens a sandbox with the task's folders, and none of its variables or network.
func (a *Attempt) openBare(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	spec.Workspace, spec.Mounts, spec.Unconfined = a.layout[0].Source, slices.Concat(a.layout[1:], spec.Mounts), a.Task.Sandbox == proto.SandboxNone
	return a.device.Sandboxes.Open(ctx, spec)
}

func (a *Attempt) openLocal(spec sandbox.Spec, output io.Writer) (sandbox.Sandbox, error) {
	spec.Metadata = metadata{a}
	if a.builds != nil {
		spec.Mounts = a.builds.Mounts()
	}
	if a.Task.Sandbox != proto.SandboxNone && (a.device.Network || len(a.Task.Egress)+len(a.grant.Egress) > 0) {
		proxy, err := a.proxy(output)
		if err != nil {
			return nil, err
		}
		proxy.Direct = metadata{a}
		spec.Egress, spec.Metadata = proxy, proxy
	}
	box, err := a.openBare(a.ctx, spec)
	if err != nil {
		return nil, err
	}
	for _, c := range a.checkouts {
		c.borrowAt(box.Path(c.objects))
	}
	return box, nil
}

// openRemote opens a sandbox on the cluster. The device's build cache is too large to go there.
func (a *Attempt) openRemote(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	if a.device.Cluster == nil {
		return nil, errors.New("this device has no Substrate cluster, which a task with an image needs")
	}
	if err := egress.CheckWithin(a.Task.Egress, a.device.Reach.Hosts); err != nil {
		return nil, err
	}
	for _, c := range a.checkouts {
		c.borrowAt(c.objects)
	}
	spec.Name, spec.Image, spec.Hosts, spec.Workspace = Slug(a.Attempt), a.Task.Image, a.Task.Egress, a.layout[0].Source
	spec.Mounts = a.layout[1:]
	return a.device.Cluster.Open(ctx, spec)
}

// open opens the task's sandbox.
func (a *Attempt) open(output io.Writer) (box taskBox, err error) {
	limits := a.Task.Resources.Limits
	spec := sandbox.Spec{
		Limits: sandbox.Limits{CPU: float64(limits.MilliCPU) / 1000, Memory: limits.Memory, Processes: int(limits.Processes)},
	}
	if a.Task.Image != "" {
		box.Sandbox, err = a.openRemote(a.ctx, spec)
	} else {
		box.Sandbox, err = a.openLocal(spec, output)
	}
	if err != nil {
		return box, err
	}
	box.dir = a.layout.inBox(box, a.workingFolder())
	if len(a.checkouts) > 0 {
		box.env = append(commits.Identity(a.Handover.Author), a.builds.Env(box)...)
	}
	for _, v := range a.Task.Env {
		if v.Secret != nil {
			v.Value = a.secrets[*v.Secret]
		}
		if strings.ContainsRune(v.Value, 0) {
			return box, errors.Join(fmt.Errorf("the value of %s has a NUL character, which an environment cannot hold", v.Name), box.Close())
		}
		box.env = append(box.env, v.Name+"="+v.Value)
	}
	exchange := box.Path(exchangeTarget)
	box.env = append(box.env, "AX_RUN="+string(a.Attempt.Run), "AX_TASK="+a.Attempt.Task,
		"AX_ATTEMPT="+strconv.Itoa(a.Attempt.Number), "AX_DEVICE="+a.device.Name,
		"AX_OUTPUT="+path.Join(exchange, outputsFile), "AX_ARTIFACTS="+path.Join(exchange, artifactsDir))
	return box, nil
}

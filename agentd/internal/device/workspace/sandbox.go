package workspace

import (
	"context"
	"path"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

// Open opens a sandbox on the device, with the task's folders and its build cache.
func (ws *Workspace) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Remote, error) {
	if ws.builds != nil {
		spec.Mounts = ws.builds.Mounts()
	}
	box, err := ws.openBare(ctx, spec)
	if err != nil {
		return nil, err
	}
	for _, c := range ws.checkouts {
		c.borrowAt(ws.PathIn(box, c.objects))
	}
	return &onDevice{Sandbox: box, workspace: ws}, nil
}

// OpenOn opens a sandbox that copies the task's folders. The build cache is too large to go there.
func (ws *Workspace) OpenOn(ctx context.Context, cluster sandbox.Backend, spec sandbox.Spec) (sandbox.Remote, error) {
	for _, c := range ws.checkouts {
		c.borrowAt(c.objects)
	}
	spec.Workspace, spec.Mounts = ws.layout[0].Source, ws.layout[1:]
	box, err := cluster.Open(ctx, spec)
	if err != nil {
		return nil, err
	}
	return box.(sandbox.Remote), nil
}

// openBare opens a sandbox with the task's folders, and none of its variables or network.
func (ws *Workspace) openBare(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	spec.Workspace, spec.Mounts, spec.Unconfined = ws.layout[0].Source, slices.Concat(ws.layout[1:], spec.Mounts), ws.Task.Sandbox == proto.SandboxNone
	return ws.device.Sandboxes.Open(ctx, spec)
}

// Env returns the variables that tell a sandbox's commands of the workspace: defaults that the task may replace, and those that it may not.
func (ws *Workspace) Env(box sandbox.Sandbox) (defaults, fixed []string) {
	if len(ws.checkouts) > 0 {
		defaults = append(commits.Identity(ws.Handover.Author), ws.builds.Env(box)...)
	}
	exchange := box.Path(ExchangeFolder)
	return defaults, []string{"AX_OUTPUT=" + path.Join(exchange, outputsFile), "AX_ARTIFACTS=" + path.Join(exchange, artifactsDir)}
}

// onDevice is a sandbox that works in the workspace's own folders, so there is nothing to collect or to keep of it.
type onDevice struct {
	sandbox.Sandbox
	workspace *Workspace
	opened    []*hostfs.FS
}

func (b *onDevice) FilesAt(target string) (sandbox.FS, error) {
	root, err := b.workspace.inTask(target)
	if err != nil {
		return nil, err
	}
	files := hostfs.Of(root)
	b.opened = append(b.opened, files)
	return files, nil
}

func (*onDevice) Collect(context.Context) error { return nil }
func (*onDevice) Stop()                         {}

func (b *onDevice) Suspend() error {
	_ = b.Close() // It has no failure that would lose a file.
	return nil
}

func (b *onDevice) Close() error {
	for _, files := range b.opened {
		_ = files.Close()
	}
	return b.Sandbox.Close()
}

package workspace

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

// Open opens a sandbox on the device, with the task's folders and its build cache.
func (ws *Workspace) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Remote, error) {
	if ws.builds != nil {
		spec.Mounts = ws.builds.Mounts()
	}
	layered, err := ws.onSetup(&spec)
	if err != nil {
		return nil, err
	}
	box, err := ws.openOnDevice(ctx, layered, spec)
	if err != nil {
		return nil, err
	}
	for _, c := range ws.checkouts {
		if err := c.noteOwner(box.(sandbox.Local)); err != nil {
			return nil, errors.Join(err, box.Close())
		}
	}
	return box, nil
}

func (ws *Workspace) openOnDevice(ctx context.Context, l layout, spec sandbox.Spec) (sandbox.Remote, error) {
	opened, err := ws.openLayout(ctx, l, spec)
	if err != nil {
		return nil, err
	}
	box := &onDevice{Local: opened.(sandbox.Local), layout: l, layered: map[string]*os.Root{}}
	for _, mount := range l {
		if len(mount.Layers) > 0 {
			if box.layered[mount.Target], err = box.Folder(mount.Target); err != nil {
				delete(box.layered, mount.Target)
				return nil, errors.Join(err, box.Close())
			}
		}
	}
	for _, c := range ws.checkouts {
		c.borrowIn(box.folder, ws.PathIn(box, c.objects))
	}
	return box, nil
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

// openLayout opens a sandbox with the folders of l, and only the variables and network that spec has.
func (ws *Workspace) openLayout(ctx context.Context, l layout, spec sandbox.Spec) (sandbox.Sandbox, error) {
	spec.Workspace, spec.Layers, spec.Mounts = l[0].Source, l[0].Layers, slices.Concat(l[1:], spec.Mounts)
	spec.Unconfined = ws.Task.Sandbox == proto.SandboxNone
	return ws.device.Sandboxes.Open(ctx, spec)
}

// Env returns the variables that tell a sandbox's commands of the workspace: defaults that the task may replace, and those that it may not.
func (ws *Workspace) Env(box sandbox.Sandbox) (defaults, fixed []string) {
	if len(ws.checkouts) > 0 {
		defaults = append(commits.Identity(ws.Handover.Author), ws.builds.Env(box, ws.Task.Setup == nil)...)
	}
	exchange := box.Path(ExchangeFolder)
	return defaults, []string{"AX_OUTPUT=" + path.Join(exchange, outputsFile), "AX_ARTIFACTS=" + path.Join(exchange, artifactsDir)}
}

// onDevice is a sandbox that works in the workspace's own folders, so there is nothing to collect or to keep of it.
type onDevice struct {
	sandbox.Local
	layout layout
	// layered has the mounts that have layers, as commands see them, by target.
	layered map[string]*os.Root
	opened  []*hostfs.FS
}

// folder opens one of the task's, with the layers under it.
func (b *onDevice) folder(target string) (*os.Root, error) {
	mount, rest := b.layout.find(target)
	if root := b.layered[mount.Target]; root != nil {
		return draft.OpenFolder(root, rest)
	}
	return b.layout.open(target)
}

func (b *onDevice) FilesAt(target string) (sandbox.FS, error) {
	root, err := b.folder(target)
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
	for _, root := range b.layered {
		_ = root.Close()
	}
	return b.Local.Close()
}

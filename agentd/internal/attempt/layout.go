package attempt

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

// An attempt's folder has its workspace, and a folder of files that pass between it and the device.
const (
	workspaceDir   = "workspace"
	exchangeDir    = "exchange"
	exchangeTarget = "/ax/task"
	outputsFile    = "output"
	artifactsDir   = "artifacts"
	draftDir       = "draft"
	draftTarget    = "/ax/draft"
	buildsDir      = "builds"
	// historyDir has the objects that a kept checkout borrows, since the cache may be dropped.
	historyDir = "history"
)

// layout says which of the device's folders a task sees, and where. The first is at /workspace.
type layout []sandbox.Mount

func newLayout(dir string, workspaces []proto.Workspace) layout {
	l := layout{
		{Source: filepath.Join(dir, workspaceDir), Target: sandbox.Workspace, Writable: true},
		{Source: filepath.Join(dir, exchangeDir), Target: exchangeTarget, Writable: true},
	}
	for i, w := range workspaces {
		if !within(w.Path, sandbox.Workspace) {
			l = append(l, sandbox.Mount{Source: filepath.Join(dir, workspaceDir+strconv.Itoa(i)), Target: w.Path, Writable: true})
		}
	}
	return l
}

func within(target, dir string) bool { return strings.HasPrefix(target+"/", dir+"/") }

// find returns the mount that has a path of the task's, and the rest of that path.
func (l layout) find(target string) (sandbox.Mount, string) {
	mount := l[slices.IndexFunc(l, func(m sandbox.Mount) bool { return within(target, m.Target) })]
	return mount, path.Join(".", strings.TrimPrefix(target, mount.Target))
}

// onDevice returns where a path of the task's really is. Once the task has run, links may lead anywhere from it.
func (l layout) onDevice(target string) string {
	mount, rest := l.find(target)
	return filepath.Join(mount.Source, filepath.FromSlash(rest))
}

// inBox returns the name by which a sandbox's commands know a path of the task's.
func (l layout) inBox(box sandbox.Sandbox, target string) string {
	mount, rest := l.find(target)
	return path.Join(box.Path(mount.Target), rest)
}

// workingFolder is where the task's commands start.
func (a *Attempt) workingFolder() string {
	if len(a.Task.Workspaces) > 0 {
		return a.Task.Workspaces[0].Path
	}
	return sandbox.Workspace
}

// taskBox adds to each command what is known only once the sandbox is open.
type taskBox struct {
	sandbox.Sandbox
	dir string
	env []string
}

func (b taskBox) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Exit, error) {
	cmd.Env = slices.Concat(b.env, cmd.Env)
	if !path.IsAbs(cmd.Dir) {
		cmd.Dir = path.Join(b.dir, cmd.Dir)
	}
	return b.Sandbox.Run(ctx, cmd)
}

// agentBox shows an agent one of its task's folders as its whole workspace.
type agentBox struct {
	taskBox
	files  sandbox.FS
	opened []*hostfs.FS
}

func (a *Attempt) openAgentBox() (box agentBox, err error) {
	box.taskBox = a.box
	box.dir = a.layout.inBox(a.box, a.agentFolder())
	box.files, err = box.open(a, a.agentFolder())
	return box, err
}

// open gives access to one of the task's folders, until release.
func (b *agentBox) open(a *Attempt, target string) (sandbox.FS, error) {
	if remote, ok := b.Sandbox.(sandbox.Remote); ok {
		return remote.FilesAt(target), nil
	}
	root, err := a.inTask(target)
	if err != nil {
		return nil, err
	}
	files := hostfs.Of(root)
	b.opened = append(b.opened, files)
	return files, nil
}

func (b *agentBox) release() {
	for _, files := range b.opened {
		_ = files.Close()
	}
}

func (b agentBox) Files() sandbox.FS { return b.files }

func (b agentBox) Path(target string) string {
	if target == sandbox.Workspace {
		return b.dir
	}
	return b.taskBox.Path(target)
}

// agentFolder is the working folder, or /workspace if that takes in several workspaces.
func (a *Attempt) agentFolder() string {
	if len(a.Task.Workspaces) > 1 && within(a.workingFolder(), sandbox.Workspace) {
		return sandbox.Workspace
	}
	return a.workingFolder()
}

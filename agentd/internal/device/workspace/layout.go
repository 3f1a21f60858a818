package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// ExchangeFolder is where a task sees the files that pass between it and the device.
const ExchangeFolder = "/ax/task"

// An attempt's folder has its workspace, and a folder of files that pass between it and the device.
const (
	workspaceDir = "workspace"
	exchangeDir  = "exchange"
	outputsFile  = "output"
	artifactsDir = "artifacts"
	draftDir     = "draft"
	draftTarget  = "/ax/draft"
	// cacheTarget has the cache of each repository, from which a checkout borrows objects and git-lfs content.
	cacheTarget = "/ax/git"
	buildsDir   = "builds"
	// builtDir has what the last task wrote to the tree that a checkout starts from.
	builtDir = "built"
	// historyDir has the objects that a kept checkout borrows, since the cache may be dropped.
	historyDir = "history"
)

// layout says which of the device's folders a task sees, and where. The first is at /workspace.
type layout []sandbox.Mount

func newLayout(dir string, workspaces []proto.Workspace) layout {
	l := layout{
		{Source: filepath.Join(dir, workspaceDir), Target: sandbox.Workspace, Writable: true},
		{Source: filepath.Join(dir, exchangeDir), Target: ExchangeFolder, Writable: true},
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

// open opens a folder that the task has written to. No link leads out of the mount that holds it.
func (l layout) open(target string) (*os.Root, error) {
	mount, rest := l.find(target)
	root, err := os.OpenRoot(mount.Source)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return draft.OpenFolder(root, rest)
}

// PathIn returns the name by which a sandbox's commands know a path of the task's.
func (ws *Workspace) PathIn(box sandbox.Sandbox, target string) string {
	mount, rest := ws.layout.find(target)
	return path.Join(box.Path(mount.Target), rest)
}

// CommandFolder is where the task's command, script or check starts.
func (ws *Workspace) CommandFolder() string { return path.Join(ws.WorkingFolder(), ws.Task.WorkingDir) }

// WorkingFolder is that of the task's first workspace, which its globs are relative to.
func (ws *Workspace) WorkingFolder() string {
	if len(ws.Task.Workspaces) > 0 {
		return ws.Task.Workspaces[0].Path
	}
	return sandbox.Workspace
}

// AgentFolder is the working folder, or /workspace if that takes in several workspaces.
func (ws *Workspace) AgentFolder() string {
	if len(ws.Task.Workspaces) > 1 && within(ws.WorkingFolder(), sandbox.Workspace) {
		return sandbox.Workspace
	}
	return ws.WorkingFolder()
}

package kernel

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/config"
	"github.com/axcrew/axcrew/agentd/internal/tool"
)

// A project is the repository around the workspace. No link leads out of its files.
type project struct {
	files fs.FS
	// root is its folder on this machine, or empty for a crew task's copy.
	root string
	// folders leads from "." down to the workspace.
	folders []string
	close   func()
}

// RepositoryRoot returns the top of the git repository that holds dir, or else
// dir. A repository of the whole home folder does not count.
func RepositoryRoot(dir string) string {
	home, _ := os.UserHomeDir()
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	for at := dir; at != home && at != filepath.Dir(at); at = filepath.Dir(at) {
		// Not any .git will do, since the sandbox may have a placeholder there. A work tree's is a file.
		if _, err := os.Stat(filepath.Join(at, ".git", "HEAD")); err == nil {
			return at
		} else if info, err := os.Stat(filepath.Join(at, ".git")); err == nil && !info.IsDir() {
			return at
		}
	}
	return dir
}

// ProjectSettings finds the settings that apply in dir: the nearest, up to the
// repository's root. If there are none, the error is [fs.ErrNotExist].
func ProjectSettings(user config.Config, dir string) (config.Project, error) {
	p, err := openFolder(dir)
	if err != nil {
		return config.Project{}, err
	}
	defer p.close()
	return p.settings(user)
}

func openProject(o Options, workspace tool.Workspace) (project, error) {
	if o.Dir == "" || o.Crew {
		return project{files: workspace, folders: []string{"."}, close: func() {}}, nil
	}
	return openFolder(o.Dir)
}

func openFolder(dir string) (project, error) {
	p := project{root: RepositoryRoot(dir), folders: []string{"."}}
	below, err := filepath.Rel(p.root, dir)
	if err != nil {
		return p, err
	}
	for at := filepath.ToSlash(below); at != "."; at = path.Dir(at) {
		p.folders = slices.Insert(p.folders, 1, at)
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return p, err
	}
	p.files, p.close = root.FS(), func() { _ = root.Close() }
	return p, nil
}

func (p project) settings(user config.Config) (config.Project, error) {
	for _, folder := range slices.Backward(p.folders) {
		var dir string
		if p.root != "" {
			dir = filepath.Join(p.root, folder)
		}
		if filepath.Join(dir, config.ProjectFile) == user.Path() {
			continue
		}
		files, err := fs.Sub(p.files, folder)
		if err != nil {
			return config.Project{}, err
		}
		if own, err := config.LoadProject(files, dir); !errors.Is(err, fs.ErrNotExist) {
			return own, err
		}
	}
	return config.Project{}, fs.ErrNotExist
}

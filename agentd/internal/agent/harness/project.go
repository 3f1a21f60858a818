package harness

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// A project is the repository around the workspace. No link leads out of its files.
type project struct {
	files fs.FS
	// root is its folder on this machine, or empty for a crew task's copy.
	root string
	// shown is its folder as commands see it.
	shown string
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

// ProjectSettings finds the files of settings that apply in dir: the nearest
// of each kind, up to the repository's root.
func ProjectSettings(user config.Config, dir string) (found []config.Project, err error) {
	p, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer p.close()
	for _, file := range config.ProjectFiles {
		if own, err := p.settings(user, file); err == nil {
			found = append(found, own)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return found, nil
}

// Settings returns the user's settings with those of the project around dir.
func Settings(user config.Config, dir string, notice func(string)) (config.Config, error) {
	p, err := openFolder(dir)
	if err != nil {
		return config.Config{}, err
	}
	defer p.close()
	return Options{Config: user, Host: noticing(notice)}.settingsIn(p)
}

// settingsIn adds a project's settings to the user's.
func (o Options) settingsIn(p project) (settings config.Config, err error) {
	settings = o.Config
	for _, file := range config.ProjectFiles {
		switch own, err := p.settings(o.Config, file); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil && file == config.MCPFile: // It restricts nothing, so work can go on without it.
			o.notice("the project's MCP servers were left out: " + err.Error())
		case err != nil:
			return settings, err
		default:
			for _, remark := range own.Remarks {
				o.notice(remark)
			}
			var ignored bool
			settings, ignored = settings.With(own)
			if ignored && p.root != "" {
				o.notice(own.Path() + " is not trusted, so it can only tighten your settings, and starts no server; read it, then run `ax trust`")
			}
		}
	}
	return settings, nil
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
	files := hostfs.Of(root)
	p.shown, p.files, p.close = filepath.ToSlash(p.root), files, func() { _ = files.Close() }
	return p, nil
}

func (p project) settings(user config.Config, file string) (config.Project, error) {
	for _, folder := range slices.Backward(p.folders) {
		var dir string
		if p.root != "" {
			dir = filepath.Join(p.root, folder)
		}
		if filepath.Join(dir, file) == user.Path() {
			continue
		}
		files, err := fs.Sub(p.files, folder)
		if err != nil {
			return config.Project{}, err
		}
		if own, err := config.LoadProject(files, dir, file); !errors.Is(err, fs.ErrNotExist) {
			return own, err
		}
	}
	return config.Project{}, fs.ErrNotExist
}

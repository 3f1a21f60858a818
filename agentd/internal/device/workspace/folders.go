package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// makeFolders takes the blank that the last attempt has made, if there is one. In a chain, that was done while the gateway decided.
func (ws *Workspace) makeFolders() (err error) {
	if os.Rename(ws.device.Blank, ws.dir) != nil {
		err = makeBlank(ws.dir)
	}
	for _, mount := range ws.layout[len(blankFolders):] {
		err = errors.Join(err, os.Mkdir(mount.Source, 0o700))
	}
	for _, w := range ws.Task.Workspaces {
		err = errors.Join(err, os.MkdirAll(ws.layout.onDevice(w.Path), 0o755))
	}
	return err
}

// blankFolders are those that every layout begins with.
var blankFolders = []string{workspaceDir, exchangeDir}

func makeBlank(dir string) error {
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) { // an earlier daemon got part of the way
		err = errors.Join(hostfs.RemoveAll(dir), os.Mkdir(dir, 0o700))
	}
	for _, name := range blankFolders {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	return err
}

// leaveBlank moves a whole one into place, so that neither a crash nor another attempt can leave half of one there.
func (ws *Workspace) leaveBlank() {
	blank := filepath.Join(ws.dir, "blank")
	if _, absent := os.Lstat(ws.device.Blank); absent != nil && !ws.kept && makeBlank(blank) == nil {
		_ = os.Rename(blank, ws.device.Blank)
	}
}

// Remove leaves only what the task wrote, if that is kept, and otherwise nothing.
func (ws *Workspace) Remove() {
	ws.leaveBlank()
	dirs := []string{filepath.Join(ws.dir, workspaceDir), filepath.Join(ws.dir, exchangeDir), ws.dir}
	if ws.kept {
		dirs = []string{filepath.Join(ws.dir, buildsDir), filepath.Join(ws.dir, exchangeDir)}
	}
	for _, dir := range dirs {
		_ = hostfs.RemoveAll(dir) // the next start of the device tries again
	}
}

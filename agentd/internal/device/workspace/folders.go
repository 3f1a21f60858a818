package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// maxBlanks bounds what a burst of attempts leaves behind.
const maxBlanks = 64

// blankFolders are those that every layout begins with.
var blankFolders = []string{workspaceDir, exchangeDir}

// Blanks are attempts' folders that wait for the next attempts, with new [blankFolders] and nothing else.
// No task is shown an attempt's own folder, so that serves one after another. In a chain, a blank is made while the gateway decides.
// They are moved with [syscall.Rename], since [os.Rename] spends a call on looking first.
type Blanks struct {
	dir   string
	ready chan string
}

// NewBlanks keeps them in dir, which must be on the same disk as the attempts' folders. It removes what an earlier daemon has left there.
func NewBlanks(dir string) Blanks {
	_, _ = hostfs.RemoveAll(dir), os.Mkdir(dir, 0o700) // Without it, each attempt makes its own folder.
	return Blanks{dir, make(chan string, maxBlanks)}
}

// take makes dir a blank.
func (b Blanks) take(dir string) error {
	select {
	case blank := <-b.ready:
		if syscall.Rename(blank, dir) == nil {
			return nil
		}
		_ = hostfs.RemoveAll(blank)
	default:
	}
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) { // an earlier daemon got part of the way
		err = errors.Join(hostfs.RemoveAll(dir), os.Mkdir(dir, 0o700))
	}
	return errors.Join(err, makeBlankFolders(dir))
}

// give empties an attempt's folder, and takes it away. What it cannot remove, the next start of the device tries again.
func (b Blanks) give(dir string) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, hostfs.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	if blank := filepath.Join(b.dir, filepath.Base(dir)); err == nil && makeBlankFolders(dir) == nil && syscall.Rename(dir, blank) == nil {
		select {
		case b.ready <- blank:
			return
		default:
			dir = blank
		}
	}
	_ = hostfs.RemoveAll(dir)
}

func makeBlankFolders(dir string) (err error) {
	for _, name := range blankFolders {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	return err
}

func (ws *Workspace) makeFolders() error {
	err := ws.device.Blanks.take(ws.dir)
	for _, mount := range ws.layout[len(blankFolders):] {
		err = errors.Join(err, os.Mkdir(mount.Source, 0o700))
	}
	for _, w := range ws.Task.Workspaces {
		err = errors.Join(err, os.MkdirAll(ws.layout.onDevice(w.Path), 0o755))
	}
	return err
}

// Remove leaves only what the task wrote, if that is kept, and otherwise nothing.
func (ws *Workspace) Remove() {
	if !ws.kept {
		ws.device.Blanks.give(ws.dir)
		return
	}
	for _, name := range []string{buildsDir, exchangeDir} {
		_ = hostfs.RemoveAll(filepath.Join(ws.dir, name)) // the next start of the device tries again
	}
}

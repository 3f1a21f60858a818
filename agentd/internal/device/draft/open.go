package draft

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// A task can put a pipe in the place of any file or folder. [os.Root] would wait for its other end for ever, and these do not.

// OpenFile opens a plain file.
func OpenFile(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.Join(errors.New(name+" is not a plain file"), file.Close())
	}
	return file, info, nil
}

// OpenFolder opens a folder. Only the names before a path's last are opened as folders, hence the dot.
func OpenFolder(root *os.Root, name string) (*os.Root, error) { return root.OpenRoot(name + "/.") }

// Files takes the place of [os.Root.FS], for listing folders.
func Files(root *os.Root) fs.StatFS { return files{root.FS().(fs.StatFS), root} }

type files struct {
	fs.StatFS
	root *os.Root
}

func (f files) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

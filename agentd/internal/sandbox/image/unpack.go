package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// A layer records a deletion as a file with whiteout before the name, and that a folder starts empty as the file opaque.
const whiteout, opaque = ".wh.", ".wh..wh..opq"

// entryBytes is about what a file takes of a disk besides its content.
const entryBytes = 4096

// unpacker applies layers to one folder. Its user owns every file, and can change each: there are no other users in a sandbox.
type unpacker struct {
	root *os.Root
	// room and used are in bytes.
	room, used int64
	// written has the paths of the current layer, and the folders above them.
	written map[string]bool
}

func unpack(dir string, layers []v1.Layer, room int64) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := unpacker{root: root, room: room}
	for i, layer := range layers {
		if err := u.apply(layer); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	return nil
}

func (u *unpacker) apply(layer v1.Layer) error {
	stream, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer stream.Close()
	u.written = map[string]bool{}
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if err := u.take(min(max(header.Size, 0), u.room) + entryBytes); err != nil {
			return err
		}
		if err := u.add(header, archive); err != nil {
			return fmt.Errorf("%.200q: %w", header.Name, err)
		}
	}
	// The library checks the digest and the size when the stream ends.
	padding, err := io.Copy(io.Discard, io.LimitReader(stream, u.room-u.used+1))
	return errors.Join(err, u.take(padding))
}

func (u *unpacker) take(bytes int64) error {
	if u.used += bytes; u.used > u.room {
		return fmt.Errorf("the image unpacks to more than the %s that this device has for one", humanize.IBytes(uint64(u.room)))
	}
	return nil
}

func inside(name string) (string, error) {
	if name = path.Clean(strings.TrimLeft(name, "/")); name == ".." || strings.HasPrefix(name, "../") {
		return "", errors.New("it leads outside the image's root")
	}
	return name, nil
}

func (u *unpacker) add(header *tar.Header, content io.Reader) error {
	name, err := inside(header.Name)
	if err != nil || name == "." || header.Typeflag == tar.TypeXGlobalHeader {
		return err
	}
	dir, base := path.Dir(name), path.Base(name)
	if !u.written[dir] {
		if err := u.root.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	for above := dir; above != "."; above = path.Dir(above) {
		u.written[above] = true
	}
	if base == opaque {
		return u.removeOlder(dir)
	}
	if deleted, is := strings.CutPrefix(base, whiteout); is {
		if deleted == "" || deleted == "." || deleted == ".." {
			return errors.New("it deletes no file")
		}
		return u.root.RemoveAll(path.Join(dir, deleted))
	}
	u.written[name] = true
	mode := header.FileInfo().Mode().Perm()
	if old, err := u.root.Lstat(name); err == nil && old.IsDir() && header.Typeflag == tar.TypeDir {
		return u.root.Chmod(name, mode|0o700)
	} else if err == nil {
		if err := u.root.RemoveAll(name); err != nil {
			return err
		}
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return u.root.Mkdir(name, mode|0o700)
	case tar.TypeSymlink:
		return u.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		target, err := inside(header.Linkname)
		if err != nil {
			return err
		}
		return u.root.Link(target, name)
	case tar.TypeReg, tar.TypeGNUSparse:
		file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode|0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close(), u.root.Chtimes(name, header.ModTime, header.ModTime))
	}
	return nil // A sandbox has its own devices.
}

// removeOlder removes from a folder what earlier layers have put there.
func (u *unpacker) removeOlder(dir string) error {
	entries, err := fs.ReadDir(u.root.FS(), dir)
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case !u.written[name]:
			err = errors.Join(err, u.root.RemoveAll(name))
		case entry.IsDir():
			err = errors.Join(err, u.removeOlder(name))
		}
	}
	return err
}

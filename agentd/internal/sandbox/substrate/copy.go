package substrate

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

const (
	// filledMarker tells an actor that has its copies from one that a crash left without them.
	filledMarker = ownFolder + "/.filled"
	archive      = "/tmp/.ax-copy.tar"
	// maxCollectedBytes bounds what comes back of one folder.
	maxCollectedBytes = 8 << 30
)

func (s *box) folders() []sandbox.Mount {
	return append([]sandbox.Mount{{Source: s.spec.Workspace, Target: sandbox.Workspace, Writable: true}}, s.spec.Mounts...)
}

// fill copies the device's folders to the actor, unless it has them.
func (s *box) fill(ctx context.Context) error {
	if filled, err := s.ask(ctx, `[ ! -e "$1" ] || echo yes`, filledMarker); err != nil || filled != "" {
		return err
	}
	for _, m := range s.folders() {
		err := s.upload(ctx, archive, 0o600, func(w io.Writer) error { return pack(w, m.Source) })
		if err == nil {
			_, err = s.ask(ctx, `mkdir -p "$1"; tar -xof "$2" -C "$1"; rm "$2"`, m.Target, archive)
		}
		if err != nil {
			return fmt.Errorf("copy %s to the actor: %w", m.Target, err)
		}
	}
	_, err := s.ask(ctx, `: >"$1"`, filledMarker)
	return err
}

func pack(w io.Writer, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	packer := tar.NewWriter(w)
	return cmp.Or(packer.AddFS(root.FS()), packer.Close())
}

// Collect implements [sandbox.Remote].
func (s *box) Collect(ctx context.Context) error {
	for _, m := range s.folders() {
		if !m.Writable {
			continue
		}
		if err := s.collect(ctx, m); err != nil {
			return fmt.Errorf("%s: %w", m.Target, err)
		}
	}
	return nil
}

// collect replaces a folder only once all of its copy has arrived.
func (s *box) collect(ctx context.Context, m sandbox.Mount) error {
	if _, err := s.ask(ctx, `tar -cf "$2" -C "$1" .`, m.Target, archive); err != nil {
		return err
	}
	fresh := m.Source + ".new"
	if err := cmp.Or(os.RemoveAll(fresh), os.Mkdir(fresh, 0o700)); err != nil {
		return err
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(s.download(ctx, archive, w)) }() // it ends with r
	if err := unpack(r, fresh); err != nil {
		return err
	}
	// A stream that is cut between two files reads as a whole archive.
	if _, err := io.CopyN(io.Discard, r, 1<<20); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("the archive goes on after its end"))
	}
	if err := os.RemoveAll(m.Source); err != nil {
		return err
	}
	return os.Rename(fresh, m.Source)
}

// unpack trusts nothing in the archive. It leaves out pipes and devices.
func unpack(r io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries, room := tar.NewReader(r), int64(maxCollectedBytes); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		const block = 4096
		if room -= min(entry.Size, maxCollectedBytes) + block; room < 0 {
			return fmt.Errorf("it is larger than the limit of %d GiB", maxCollectedBytes>>30)
		}
		switch name, mode := path.Clean(entry.Name), fs.FileMode(entry.Mode).Perm(); entry.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(name, mode|0o700)
		case tar.TypeSymlink:
			err = root.Symlink(entry.Linkname, name)
		case tar.TypeLink:
			err = root.Link(entry.Linkname, name)
		case tar.TypeReg:
			var file *os.File
			if file, err = root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode|0o400); err == nil {
				_, err = io.CopyN(file, entries, entry.Size)
				err = cmp.Or(err, file.Close())
			}
		}
		if err != nil {
			return err
		}
	}
}

// upload writes a file in the actor with what fill writes.
func (s *box) upload(ctx context.Context, name string, mode fs.FileMode, fill func(io.Writer) error) error {
	ctx, cancel := context.WithCancel(ctx) // so that the guest does not take a part for the whole
	defer cancel()
	call, err := s.files.WriteFile(ctx)
	if err != nil {
		return err
	}
	w := chunkWriter{call}
	if err := w.send(&wire.WriteChunk{Path: name, Mode: uint32(mode)}); err != nil {
		return err
	}
	chunks := bufio.NewWriterSize(w, chunkBytes)
	if err := cmp.Or(fill(chunks), chunks.Flush()); err != nil {
		return err
	}
	_, err = call.CloseAndRecv()
	return err
}

type chunkWriter struct {
	call wire.FileSystemService_WriteFileClient
}

func (c chunkWriter) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, chunkBytes) {
		if err := c.send(&wire.WriteChunk{Data: chunk}); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (c chunkWriter) send(chunk *wire.WriteChunk) error {
	err := c.call.Send(chunk)
	if errors.Is(err, io.EOF) { // the guest has ended the call, and its reply says why
		_, err = c.call.CloseAndRecv()
		return cmp.Or(err, io.ErrShortWrite)
	}
	return err
}

func (s *box) download(ctx context.Context, name string, w io.Writer) error {
	return receive(ctx, s.files.ReadFile, &wire.ReadRequest{Path: name}, func(chunk *wire.ReadChunk) error {
		_, err := w.Write(chunk.Data)
		return err
	})
}

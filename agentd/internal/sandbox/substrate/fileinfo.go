package substrate

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// infoEnd follows each file that a script describes. No path holds it.
const infoEnd = "//\n"

type fileInfo struct {
	name, path    string
	mode          fs.FileMode
	size, modTime int64
}

// parseInfo reads a file's raw mode in hexadecimal, its size, its time and its path, with slashes between.
func parseInfo(line string) (info fileInfo, err error) {
	var raw uint32
	if _, err := fmt.Sscanf(line, "%x/%d/%d/", &raw, &info.size, &info.modTime); err != nil {
		return info, fmt.Errorf("the image's stat printed %.200q", line)
	}
	info.path = strings.SplitN(line, "/", 4)[3]
	info.name, info.mode = path.Base(info.path), fs.FileMode(raw).Perm()
	switch raw & 0o170000 {
	case 0o100000:
	case 0o040000:
		info.mode |= fs.ModeDir
	case 0o120000:
		info.mode |= fs.ModeSymlink
	default:
		info.mode |= fs.ModeIrregular
	}
	return info, nil
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.size }
func (i fileInfo) Mode() fs.FileMode  { return i.mode }
func (i fileInfo) ModTime() time.Time { return time.Unix(i.modTime, 0) }
func (i fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (fileInfo) Sys() any             { return nil }

// file is a file or a folder, as it was when it was opened.
type file struct {
	info    fileInfo
	content bytes.Reader
	entries []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Read(p []byte) (int, error) { return f.content.Read(p) }
func (*file) Close() error                 { return nil }

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.entries) {
		n = len(f.entries)
	}
	next := f.entries[:n]
	f.entries = f.entries[n:]
	return next, nil
}

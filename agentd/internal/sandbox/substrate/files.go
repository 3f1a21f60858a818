package substrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// maxFileBytes bounds a file that is read, since it is held in memory.
const maxFileBytes = 64 << 20

// prelude is what the file scripts share. $1 is the root, and $2 a name in it.
// resolve sets $real to a path without links, and fails if that is outside the root.
const prelude = `root=$(readlink -f "$1") name=$1/$2
present() { [ -e "$1" ] || [ -L "$1" ]; }
resolve() {
  real=$(readlink -f "$1" && echo .) || exit 3
  real=${real%??}
  case $real/ in "$root"/*) ;; *) exit 4 ;; esac
}
follow() { resolve "$name"; [ -e "$real" ] || exit 3; }
hold() {
  [ "$name" != "${name%/.}" ] && real=$root && return
  resolve "${name%/*}"; real=$real/${name##*/}; present "$real" || exit 3
}
describe='stat -c %f/%s/%Y/%n//'
`

var scriptErrors = map[int]error{3: fs.ErrNotExist, 4: errors.New("it leads outside the workspace"), 5: errors.New("it is not a plain file")}

// files implements [sandbox.FS]. The guest can only read and write whole files, so scripts do the rest.
type files struct {
	box  *box
	root string
}

// do runs a script about a name, and then use on what that printed.
func (f files) do(op, name, text string, use func(ctx context.Context, printed string) error, args ...string) error {
	f.box.running.RLock()
	defer f.box.running.RUnlock()
	ctx, cancel := context.WithTimeout(f.box.stopped, callTimeout)
	defer cancel()
	printed, err := "", fs.ErrInvalid
	if fs.ValidPath(name) {
		printed, err = f.box.ask(ctx, prelude+text, append([]string{f.root, name}, args...)...)
	}
	if failed, ok := errors.AsType[scriptError](err); ok && scriptErrors[failed.code] != nil {
		err = scriptErrors[failed.code]
	}
	if err == nil && use != nil {
		err = use(ctx, printed)
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

func (f files) stat(op, name, locate string) (info fileInfo, err error) {
	err = f.do(op, name, locate+`; $describe "$real"`, func(_ context.Context, printed string) (err error) {
		info, err = parseInfo(strings.TrimSuffix(printed, infoEnd))
		return err
	})
	info.name = path.Base(name)
	return info, err
}

func (f files) Stat(name string) (fs.FileInfo, error)  { return f.stat("stat", name, "follow") }
func (f files) Lstat(name string) (fs.FileInfo, error) { return f.stat("lstat", name, "hold") }

func (f files) ReadLink(name string) (target string, err error) {
	err = f.do("readlink", name, `hold; readlink "$real"`, func(_ context.Context, printed string) error {
		target = strings.TrimSuffix(printed, "\n")
		return nil
	})
	return target, err
}

func (f files) ReadDir(name string) (entries []fs.DirEntry, err error) {
	err = f.do("readdir", name, `follow; cd "$real"; find . -mindepth 1 -maxdepth 1 -exec $describe {} +`, func(_ context.Context, printed string) error {
		for printed != "" {
			var line string
			line, printed, _ = strings.Cut(printed, infoEnd)
			info, err := parseInfo(line)
			if err != nil {
				return err
			}
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (f files) ReadFile(name string) ([]byte, error) {
	var content bounded
	err := f.do("read", name, `follow; [ -f "$real" ] || exit 5; printf %s "$real"`, func(ctx context.Context, resolved string) error {
		return f.box.download(ctx, resolved, &content)
	})
	return content.Bytes(), err
}

type bounded struct{ bytes.Buffer }

func (b *bounded) Write(p []byte) (int, error) {
	if b.Len()+len(p) > maxFileBytes {
		return 0, fmt.Errorf("it is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	return b.Buffer.Write(p)
}

func (f files) WriteFile(name string, data []byte, perm fs.FileMode) error {
	const prepare = `above=$name; until present "$above"; do above=${above%/*}; done
resolve "$above"; mkdir -p "${name%/*}"; resolve "$name"
[ -e "$real" ] || { : >"$real"; chmod "$3" "$real"; }
[ -f "$real" ] || exit 5
$describe "$real"`
	return f.do("write", name, prepare, func(ctx context.Context, printed string) error {
		info, err := parseInfo(strings.TrimSuffix(printed, infoEnd))
		if err != nil {
			return err
		}
		return f.box.upload(ctx, info.path, info.mode.Perm(), func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		})
	}, fmt.Sprintf("%o", perm.Perm()))
}

func (f files) Remove(name string) error {
	return f.do("remove", name, `hold; if [ -d "$real" ] && [ ! -L "$real" ]; then rmdir "$real"; else rm -f "$real"; fi`, nil)
}

func (f files) Open(name string) (fs.File, error) {
	info, err := f.stat("open", name, "follow")
	opened := &file{info: info}
	switch {
	case err != nil:
	case info.IsDir():
		opened.entries, err = f.ReadDir(name)
	default:
		var content []byte
		content, err = f.ReadFile(name)
		opened.content.Reset(content)
	}
	if err != nil {
		return nil, err
	}
	return opened, nil
}

package files

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const bom = "\uFEFF"

// A missing is the name of a file that is not there.
type missing string

func (m missing) Error() string { return string(m) + " does not exist" }

func (f *files) load(path tool.Path) ([]byte, error) {
	data, err := tool.Load(f, path.Real, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missing(path.Given)
	}
	return data, err
}

// read numbers the lines from first to last, or as many as fit in room.
func (f *files) read(path tool.Path, first, last, room int) (tool.Result, error) {
	data, err := f.load(path)
	if err != nil {
		return tool.Result{}, err
	}
	text, _ := tool.Decode(data)
	text = strings.TrimPrefix(text, bom)
	total := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	switch {
	case text == "":
		return tool.Result{Text: "(empty file)"}, nil
	case strings.Contains(tool.Head(text, 8000), "\x00"):
		return tool.Result{}, fmt.Errorf("%s is binary; use view_image or the shell", path.Given)
	case first > total || (last > 0 && last < first):
		return tool.Result{}, fmt.Errorf("%s has lines 1 to %d", path.Given, total)
	}
	const noteRoom = 80
	var b strings.Builder
	n := 0
	for line := range strings.Lines(text) {
		if n++; n < first {
			continue
		}
		if last > 0 && n > last {
			break
		}
		if n > first && b.Len()+len(line) > room-noteRoom {
			fmt.Fprintf(&b, "[%d lines in all; read on with start_line %d]", total, n)
			break
		}
		fmt.Fprintf(&b, "%d\t%s\n", n, strings.TrimRight(line, "\r\n"))
	}
	return tool.Result{Text: b.String()}, nil
}

func (f *files) list(path tool.Path) (tool.Result, error) {
	if info, err := f.Stat(path.Real); errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, missing(path.Given)
	} else if err == nil && !info.IsDir() {
		return tool.Result{}, fmt.Errorf("%s is not a folder", path.Given)
	}
	entries, err := f.ReadDir(path.Real)
	if len(entries) == 0 {
		return tool.Result{Text: "(empty folder)"}, err
	}
	var b strings.Builder
	for _, e := range entries {
		b.WriteString(e.Name())
		if e.IsDir() {
			b.WriteByte('/')
		}
		b.WriteByte('\n')
	}
	return tool.Result{Text: b.String()}, err
}

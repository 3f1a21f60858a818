// Package files holds the tools that read and change the workspace's files.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

const (
	maxFile = 32 << 20
	// maxImage is what every service takes, once it has grown by a third in base64.
	maxImage = 3_750_000
)

type files struct {
	tool.Workspace
	// writing keeps two subagents from patching one file at once.
	writing sync.Mutex
}

// Tools returns "filesystem", "patch" and "view_image".
func Tools(w tool.Workspace) []tool.Tool {
	f := &files{Workspace: w}
	return []tool.Tool{
		tool.New("filesystem", "Read a text file with line numbers, list a folder, or write a whole file.", f.plan),
		tool.New("patch", "Replace exact text in files. Edits apply in order, and either all succeed or nothing changes.", f.planPatch),
		tool.New("view_image", "Look at a PNG, JPEG, GIF or WebP file.", f.planImage),
	}
}

type params struct {
	Operation string  `json:"operation" enum:"read list write"`
	Path      string  `json:"path,omitempty"`
	Content   *string `json:"content,omitempty" jsonschema:"For write"`
	StartLine int     `json:"start_line,omitempty"`
	EndLine   int     `json:"end_line,omitempty"`
}

func (f *files) plan(p params) (tool.Plan, error) {
	path, err := f.Resolve(p.Path)
	switch {
	case err != nil:
		return tool.Plan{}, err
	case p.Operation == "list":
		return path.Reading("List "+path.Given, acp.Read, func(context.Context, tool.Env) (tool.Result, error) { return f.list(path) }), nil
	case p.Path == "":
		return tool.Plan{}, fmt.Errorf("%s needs a path", p.Operation)
	case p.Operation == "read":
		return path.Reading("Read "+path.Given, acp.Read, func(_ context.Context, env tool.Env) (tool.Result, error) {
			return f.read(path, max(p.StartLine, 1), p.EndLine, env.Room)
		}), nil
	case p.Content == nil:
		return tool.Plan{}, errors.New("write needs content")
	}
	return f.changing("Write", []tool.Path{path}, func() ([]*change, error) {
		c, err := f.begin(path)
		c.after, c.exists = *p.Content, true
		return []*change{c}, cmp.Or(err, c.admit(*p.Content))
	}, permission.Write), nil
}

type imageParams struct {
	Path string `json:"path"`
}

func (f *files) planImage(p imageParams) (tool.Plan, error) {
	path, err := f.Resolve(p.Path)
	return path.Reading("View "+path.Given, acp.Read, func(context.Context, tool.Env) (tool.Result, error) {
		image, err := Image(f, path.Real)
		if errors.Is(err, fs.ErrNotExist) {
			return tool.Result{}, missing(path.Given)
		} else if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: "Image " + path.Given, Images: []model.Image{image}}, nil
	}), err
}

// Image reads a picture that every service takes.
func Image(fsys fs.FS, name string) (model.Image, error) {
	data, err := tool.Load(fsys, name, maxImage)
	kind := http.DetectContentType(data)
	if err == nil && !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		err = fmt.Errorf("%s is %s, not a PNG, JPEG, GIF or WebP image", name, kind)
	}
	return model.Image{MediaType: kind, Data: data}, err
}

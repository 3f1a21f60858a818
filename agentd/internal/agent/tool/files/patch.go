package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

type patchParams struct {
	Edits []edit `json:"edits"`
}

type edit struct {
	Path   string  `json:"path"`
	Old    string  `json:"old,omitempty" jsonschema:"Text that occurs once, without line numbers; empty to create the file"`
	New    *string `json:"new,omitempty"`
	All    bool    `json:"all,omitempty" jsonschema:"Replace every occurrence"`
	Delete bool    `json:"delete,omitempty" jsonschema:"Delete the file"`
}

func (f *files) planPatch(p patchParams) (tool.Plan, error) {
	if len(p.Edits) == 0 {
		return tool.Plan{}, errors.New("there are no edits")
	}
	paths := make([]tool.Path, len(p.Edits))
	for i, e := range p.Edits {
		var err error
		if paths[i], err = f.Resolve(e.Path); err != nil {
			return tool.Plan{}, err
		}
		if e.Delete == (e.New != nil) || (e.Delete && e.Old != "") {
			return tool.Plan{}, fmt.Errorf("edit %d needs either old and new, or delete alone", i+1)
		}
	}
	// A miss quotes the file, so patching is also reading.
	return f.changing("Patch", paths, func() ([]*change, error) {
		changes, err := f.prepare(paths, p.Edits)
		if err != nil {
			return intent(paths, p.Edits), err
		}
		return changes, nil
	}, permission.Write, permission.Read), nil
}

func (f *files) prepare(paths []tool.Path, edits []edit) ([]*change, error) {
	var changes []*change
	byName := map[string]*change{}
	for i, e := range edits {
		var err error
		c := byName[paths[i].Real]
		if c == nil {
			c, err = f.begin(paths[i])
			byName[c.name], changes = c, append(changes, c)
		}
		if err == nil && e.Delete && f.isLink(paths[i].Given) {
			err = errors.New("it is a link; remove it with the shell")
		}
		if err == nil {
			err = c.apply(e)
		}
		if err != nil {
			return nil, fmt.Errorf("nothing was changed: edit %d, %s: %w", i+1, e.Path, err)
		}
	}
	return changes, nil
}

func (f *files) isLink(name string) bool {
	info, err := f.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (c *change) apply(e edit) (err error) {
	switch {
	case !c.exists && (e.Delete || e.Old != ""):
		return errors.New("the file does not exist")
	case e.Delete:
		c.after, c.exists = "", false
	case e.Old == "" && c.after != "":
		return errors.New("the file exists, so old must name the text to replace")
	case e.Old == "":
		c.after, c.exists = *e.New, true
	default:
		if err = c.admit(*e.New); err == nil {
			c.after, err = replace(c.after, e.Old, *e.New, e.All)
		}
	}
	return err
}

// intent shows edits that do not apply yet, as they may after an earlier call.
func intent(paths []tool.Path, edits []edit) []*change {
	changes := make([]*change, len(edits))
	for i, e := range edits {
		changes[i] = &change{name: paths[i].Real, before: e.Old + "\n", existed: true, exists: !e.Delete}
		if e.New != nil {
			changes[i].after = *e.New + "\n"
		}
	}
	return changes
}

// A Replacement is some text, and what takes its place.
type Replacement struct{ Old, New string }

// Replacements returns the edits of a call of patch, or all that a write puts in, however the model spelt the arguments.
func Replacements(arguments string) (all []Replacement) {
	if p, err := tool.Parse[params](arguments); err == nil && p.Content != nil {
		return []Replacement{{New: *p.Content}}
	}
	p, _ := tool.Parse[patchParams](arguments) // Any other call has none.
	for _, e := range p.Edits {
		all = append(all, Replacement{e.Old, *cmp.Or(e.New, new(""))})
	}
	return all
}

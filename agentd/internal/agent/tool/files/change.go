package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// A change is one file's content before and after a call.
type change struct {
	name            string
	mode            fs.FileMode
	before, after   string
	existed, exists bool
	// encoding turns the content into the file's bytes.
	encoding encoding.Encoding
}

// begin returns a change that leaves the file as it is.
func (f *files) begin(path tool.Path) (*change, error) {
	c := &change{name: path.Real, mode: 0o644, encoding: encoding.Nop}
	data, err := f.load(path)
	if _, ok := errors.AsType[missing](err); ok {
		return c, nil
	} else if err != nil {
		return c, err
	}
	info, err := f.Stat(path.Real)
	if err != nil {
		return c, err
	}
	text, stored := tool.Decode(data)
	return &change{path.Real, info.Mode().Perm(), text, text, true, true, stored}, nil
}

// admit refuses text that would spoil a file in an older encoding, such as Latin-1. Which one it has cannot be known.
func (c *change) admit(text string) error {
	if !utf8.ValidString(c.before) && strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return errors.New("the file is not UTF-8, so only ASCII can be put in it; for more, use the shell and iconv")
	}
	return nil
}

// changing plans a call that makes the changes that prepare works out.
func (f *files) changing(verb string, paths []tool.Path, prepare func() ([]*change, error), needs ...permission.Capability) tool.Plan {
	plan := tool.Plan{Kind: acp.Edit, Effects: tool.Effects{Scope: tool.Listed}}
	seen := map[tool.Path]bool{}
	for _, p := range paths {
		if seen[p] {
			continue
		}
		seen[p] = true
		plan.Effects.Writes = append(plan.Effects.Writes, p.Real)
		for _, c := range needs {
			plan.Needs = append(plan.Needs, p.Need(c))
		}
	}
	plan.Subject = strings.Join(plan.Effects.Writes, ", ")
	plan.Title = verb + " " + plan.Subject
	plan.Preview = func() (string, error) {
		changes, err := prepare()
		var diff strings.Builder
		for _, c := range changes {
			diff.WriteString(c.diff())
		}
		return diff.String(), err
	}
	plan.Run = func(context.Context, tool.Env) (tool.Result, error) {
		f.writing.Lock()
		defer f.writing.Unlock()
		changes, err := prepare()
		if err != nil {
			return tool.Result{}, err
		}
		return f.commit(changes)
	}
	return plan
}

func (c *change) diff() string {
	from, to := "a/"+c.name, "b/"+c.name
	if !c.existed {
		from = "/dev/null"
	}
	if !c.exists {
		to = "/dev/null"
	}
	return udiff.Unified(from, to, c.before, c.after)
}

// commit makes all the changes, or takes back those that it made.
func (f *files) commit(changes []*change) (tool.Result, error) {
	var report []string
	for i, c := range changes {
		if err := f.put(c, c.after, c.exists); err != nil {
			return tool.Result{}, errors.Join(err, f.undo(changes[:i+1]))
		}
		verb := "Changed "
		if !c.exists {
			verb = "Deleted "
		} else if !c.existed {
			verb = "Created "
		}
		report = append(report, verb+c.name)
	}
	return tool.Result{Text: strings.Join(report, "\n")}, nil
}

func (f *files) undo(changes []*change) error {
	var failures []error
	for _, c := range slices.Backward(changes) {
		data, err := f.ReadFile(c.name)
		if now, _ := tool.Decode(data); (err == nil) == c.existed && now == c.before {
			continue
		}
		if err := f.put(c, c.before, c.existed); err != nil {
			failures = append(failures, fmt.Errorf("%s could not be restored: %w", c.name, err))
		}
	}
	if failures == nil {
		return errors.New("nothing was changed")
	}
	return errors.Join(failures...)
}

func (f *files) put(c *change, content string, exists bool) error {
	if exists {
		data, err := c.encoding.NewEncoder().Bytes([]byte(content))
		if err != nil {
			return err
		}
		return f.WriteFile(c.name, data, c.mode)
	}
	if err := f.Remove(c.name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

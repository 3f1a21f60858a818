package find

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const maxIgnoreFile = 1 << 20

// An ignore is one line of a .gitignore.
type ignore struct {
	// dir holds the file, and ends in a slash unless it is the root.
	dir, pattern               string
	negated, dirOnly, anchored bool
}

type ignores []ignore

// git has no braces in its patterns.
var escapeBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

// with returns the rules, followed by those in a file that applies in dir.
func (rules ignores) with(fsys fs.FS, dir, file string) ignores {
	data, _ := tool.Load(fsys, path.Join(dir, file), maxIgnoreFile) // As for git, an unreadable file has no rules.
	rules = slices.Clip(rules)
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		if trimmed := strings.TrimRight(line, " "); strings.HasSuffix(trimmed, `\`) && trimmed != line {
			line = trimmed + " "
		} else {
			line = trimmed
		}
		if line == "" || line[0] == '#' {
			continue
		}
		r := ignore{dir: strings.TrimPrefix(dir+"/", "./")}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		r.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") { // All that is inside, but not the folder itself.
			line += "/*"
		}
		r.pattern = escapeBraces.Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, r)
	}
	return rules
}

func (rules ignores) exclude(name string, e fs.DirEntry) bool {
	for _, r := range slices.Backward(rules) {
		subject := e.Name()
		if r.anchored {
			subject = name[len(r.dir):]
		}
		if (e.IsDir() || !r.dirOnly) && doublestar.MatchUnvalidated(r.pattern, subject) {
			return !r.negated
		}
	}
	return false
}

// walk visits the files in or at start that git would not ignore, in order of
// name, until visit returns false. It follows no links. Start itself is never ignored.
func walk(ctx context.Context, fsys fs.FS, start string, visit func(name string, kind fs.FileMode) bool) error {
	info, err := fs.Stat(fsys, start)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		visit(start, info.Mode().Type())
		return nil
	}
	rules, dir := ignores{}.with(fsys, ".", ".git/info/exclude"), "."
	for part := range strings.SplitSeq(start, "/") {
		if part != "." {
			rules, dir = rules.with(fsys, dir, ".gitignore"), path.Join(dir, part)
		}
	}
	walkFolder(ctx, fsys, start, rules, visit)
	return ctx.Err()
}

func walkFolder(ctx context.Context, fsys fs.FS, dir string, rules ignores, visit func(string, fs.FileMode) bool) bool {
	entries, _ := fs.ReadDir(fsys, dir) // One unreadable folder does not spoil a search.
	for _, e := range entries {
		if e.Name() == ".gitignore" {
			rules = rules.with(fsys, dir, e.Name())
		}
	}
	for _, e := range entries {
		name, more := path.Join(dir, e.Name()), true
		switch {
		case e.Name() == ".git" || rules.exclude(name, e):
		case e.IsDir():
			more = walkFolder(ctx, fsys, name, rules, visit)
		default:
			more = visit(name, e.Type())
		}
		if !more || ctx.Err() != nil {
			return false
		}
	}
	return true
}

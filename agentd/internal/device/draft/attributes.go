package draft

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// attributes is what a draft needs to know of a path's .gitattributes.
type attributes struct {
	filter string
	// converted is whether git may store other bytes than the file has.
	converted bool
}

// lookUp makes sure that d.attributes has the paths.
func (d *Draft) lookUp(ctx context.Context, paths []string) error {
	var unknown []string
	for _, name := range paths {
		if _, known := d.attributes[name]; !known {
			d.attributes[name], unknown = attributes{}, append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	out, err := commits.Given(d.git, unknown, "\x00").Text(ctx, "check-attr", "-z", "--stdin", "--all")
	for fields := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(fields) < 3 || fields[2] == "unset" {
			continue
		}
		name, a := fields[0], d.attributes[fields[0]]
		switch fields[1] {
		case "filter":
			a.filter = fields[2]
		case "text", "eol", "crlf", "ident", "working-tree-encoding":
			a.converted = true
		}
		d.attributes[name] = a
	}
	return err
}

// unfiltered reports whether a path is under a filter that git cannot apply. Left to itself, git
// would commit such a file as it is, although the filter may be what encrypts it.
func (d *Draft) unfiltered(ctx context.Context, name string) (Withheld, bool) {
	filter := d.attributes[name].filter
	if filter == "" {
		return Withheld{}, false
	}
	if _, tried := d.filters[filter]; !tried {
		strict := d.git.Config("filter."+filter+".required", "true")
		d.filters[filter] = strict.Do(ctx, "hash-object", "--path", name, "--stdin") == nil
		if d.filters[filter] {
			d.git = strict
		}
	}
	return underFilter(name, filter), !d.filters[filter]
}

func underFilter(name, filter string) Withheld {
	return Withheld{name, "is under the filter " + filter + ", which git cannot apply here", "Undo the change to it."}
}

// unfilteredAtTheTime goes by the rules that each of the task's commits has itself, which the work tree may not.
func (d *Draft) unfilteredAtTheTime(ctx context.Context, head proto.CommitID) (objections []Withheld, err error) {
	groups, err := d.groupByRules(ctx, head)
	if err != nil {
		return nil, err
	}
	then := d.git.Env("GIT_INDEX_FILE=" + path.Join(d.checkout.Scratch.Path, "rules"))
	for _, group := range groups {
		edits, err := d.git.EditsIn(ctx, group)
		if err != nil {
			return nil, err
		}
		var written []string
		for _, edit := range edits {
			if isNewContent(edit) {
				written = append(written, edit.Path)
			}
		}
		if err := then.Do(ctx, "read-tree", string(group[0])); err != nil {
			return nil, err
		}
		out, err := commits.Given(then, written, "\x00").Text(ctx, "check-attr", "--cached", "-z", "--stdin", "filter")
		if err != nil {
			return nil, err
		}
		for fields := range slices.Chunk(strings.Split(out, "\x00"), 3) {
			if len(fields) == 3 && !slices.Contains([]string{"unspecified", "unset", "set"}, fields[2]) && !d.hasFilter(ctx, fields[2]) {
				objections = append(objections, underFilter(fields[0], fields[2]))
			}
		}
	}
	return objections, nil
}

// hasFilter goes by the repository's settings, unless the filter has been tried.
func (d *Draft) hasFilter(ctx context.Context, filter string) bool {
	if _, tried := d.filters[filter]; !tried {
		d.filters[filter] = d.git.Do(ctx, "config", "--get-regexp", `^filter\.`+regexp.QuoteMeta(filter)+`\.(clean|process)$`, ".") == nil
	}
	return d.filters[filter]
}

// groupByRules divides the task's commits on the way to head, so that those of a group have the same .gitattributes.
func (d *Draft) groupByRules(ctx context.Context, head proto.CommitID) (groups [][]proto.CommitID, err error) {
	changing, err := d.git.IDs(ctx, slices.Concat([]string{"rev-list", "--full-history"}, d.ownUpTo(head), []string{"--", ":(top,glob)**/.gitattributes"})...)
	if err != nil {
		return nil, err
	}
	lines, err := d.git.Text(ctx, append([]string{"rev-list", "--reverse", "--topo-order", "--parents"}, d.ownUpTo(head)...)...)
	groupOf := map[string]int{}
	for line := range strings.Lines(lines) {
		ids := append(strings.Fields(line), "") // the commit, and then its parents
		n, follows := groupOf[ids[1]]
		if !follows || slices.Contains(changing, proto.CommitID(ids[0])) {
			n, groups = len(groups), append(groups, nil)
		}
		groupOf[ids[0]], groups[n] = n, append(groups[n], proto.CommitID(ids[0]))
	}
	return groups, err
}

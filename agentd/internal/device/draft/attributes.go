package draft

import (
	"context"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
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
	return Withheld{name, "is under the filter " + filter + ", which git cannot apply here", "Undo the change to it."}, !d.filters[filter]
}

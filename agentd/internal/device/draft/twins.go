package draft

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
)

// A twin is a tracked file whose name differs from another's only by case. On a disk that
// ignores case, as those of macOS and Windows do, they are one file, so one of them always seems changed.
type twin struct{ name, blob string }

// twins returns each set of them, by their name in lower case. There are none on a disk that minds case.
func (d *Draft) twins(ctx context.Context) (map[string][]twin, error) {
	lower, _ := d.top.Stat(".git")
	if upper, _ := d.top.Stat(".GIT"); !os.SameFile(lower, upper) {
		return nil, nil
	}
	entries, err := d.git.List(ctx, "ls-files", "-z", "--stage")
	sets := map[string][]twin{}
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		if fields, key := strings.Fields(about), strings.ToLower(name); len(fields) == 3 && fields[2] == "0" {
			sets[key] = append(sets[key], twin{name, fields[1]})
		}
	}
	maps.DeleteFunc(sets, func(_ string, set []twin) bool { return len(set) == 1 })
	return sets, err
}

// spareTwin is for a twin that seems changed. If it really is, there is no telling which was meant, so it is withheld.
func (d *Draft) spareTwin(ctx context.Context, name string, set []twin) {
	blob, _ := d.git.Text(ctx, "hash-object", "--", name) // One that is gone matches none.
	if !slices.ContainsFunc(set, func(t twin) bool { return t.blob == blob }) {
		d.withhold(Withheld{
			name, "differs from another file's name only by case, and this device's disk cannot hold both",
			"Put it back as it was. It can be changed on a device with Linux.",
		})
	}
}

package manifest

import (
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// combinations checks the task's matrix, and returns how many tasks it makes, up to one past the limit.
func (t *task) combinations(r *yamlfile.Report) int {
	n := 1
	for _, axis := range t.Matrix.entries {
		checkName(r, axis.key)
		if axis.value.Given() && len(axis.value.items) == 0 {
			r.Add(axis.value.pos, "matrix.%.80s has no values", axis.key.value)
		}
		seen := map[string]bool{}
		for _, v := range axis.value.items {
			switch {
			case hasExpression(v):
				r.Add(v.pos, "a matrix's values cannot hold ${{ }}")
			case v.Given() && seen[v.value]:
				r.Add(v.pos, "matrix.%.80s has %.80q twice", axis.key.value, v.value)
			}
			seen[v.value] = true
		}
		n = int(min(int64(n)*int64(max(1, len(axis.value.items))), proto.MaxTasks+1))
	}
	return n
}

var unsafeInName = lazyPattern(`[^\pL\pM\pN._-]+`)

// combination returns the name and values of the ith task of a matrix that has n. The last key varies fastest.
func (t *task) combination(i, n int) (name string, values map[string]string) {
	values = make(map[string]string, len(t.Matrix.entries))
	parts := []string{t.Name.value}
	for _, axis := range t.Matrix.entries {
		var value string
		if items := axis.value.items; len(items) > 0 {
			n /= len(items)
			value = items[i/n%len(items)].value
		}
		values[axis.key.value] = value
		parts = append(parts, strings.Trim(unsafeInName().ReplaceAllString(clip(value, maxNameBytes), "-"), "-."))
	}
	return strings.Join(parts, "-"), values
}

// numbered tells the ith task of a matrix from others whose values give the same name, or shortens a long one.
func numbered(name string, i int) string {
	suffix := fmt.Sprintf("-%d", i+1)
	return clip(name, maxNameBytes-len(suffix)) + suffix
}

func clip(s string, bytes int) string { return strings.ToValidUTF8(s[:min(len(s), bytes)], "") }

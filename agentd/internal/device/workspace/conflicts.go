package workspace

import (
	"fmt"
	"path"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto/lazy"
)

// ConflictBrief tells an agent of the conflicts that it starts with, if there are any.
func (ws *Workspace) ConflictBrief() string {
	conflicts := ws.conflicts()
	if len(conflicts) == 0 {
		return ""
	}
	return fmt.Sprintf("\n\nThis checkout is the merge of work that was done side by side, and these files conflict: %s. "+
		"Resolve them first, keeping what each side meant to do, and remove every conflict marker. "+unmarkedAdvice, commits.Some(conflicts))
}

// conflicts lists the files that did not merge, by the paths that the task knows them by.
func (ws *Workspace) conflicts() (paths []string) {
	for _, c := range ws.checkouts {
		for _, file := range c.Conflicts {
			paths = append(paths, c.fromWorkingFolder(file))
		}
	}
	return paths
}

const unmarkedAdvice = "A file without markers is binary, is not merged by line, or was deleted on one side: see `git status` and `git log --merges -p`. " +
	"Change it, or use `git add` or `git rm` on it to say that it is right as it is."

var conflictMarker = lazy.Regexp(`(?m)^(<{7,}|>{7,}) `)

// unresolved lists the files that conflicted and still have markers, and then
// those that git still has as unmerged and that the agent has not changed.
func (c *checkout) unresolved(unmerged []string) (marked, ignored []string) {
	mount, dir := c.layout.find(c.target)
	files := hostfs.New(mount.Source, nil, nil)
	defer files.Close()
	for _, file := range c.Conflicts {
		data, _ := files.ReadFile(path.Join(dir, file)) // deleting it is a resolution too
		if conflictMarker().Match(data) {
			marked = append(marked, c.fromWorkingFolder(file))
		} else if slices.Contains(unmerged, file) && !c.hasChanged(path.Join(c.target, file)) {
			ignored = append(ignored, c.fromWorkingFolder(file))
		}
	}
	return marked, ignored
}

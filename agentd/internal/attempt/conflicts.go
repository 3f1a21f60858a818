package attempt

import (
	"bytes"
	"fmt"
	"path"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto/commits"
)

// conflictBrief tells an agent of the conflicts that it starts with, if there are any.
func (a *Attempt) conflictBrief() string {
	conflicts := a.conflicts()
	if len(conflicts) == 0 {
		return ""
	}
	return fmt.Sprintf("\n\nThis checkout is the merge of work that was done side by side, and these files conflict: %s. "+
		"Resolve them first, keeping what each side meant to do, and remove every conflict marker. "+
		"A file without markers is binary, or was deleted on one side: see `git log --merges -p`.", commits.Some(conflicts))
}

// unresolved lists the files that conflicted and still have markers.
func (a *Attempt) unresolved() (paths []string) {
	for _, c := range a.checkouts {
		mount, dir := a.layout.find(c.target)
		files := hostfs.New(mount.Source, nil, nil)
		for _, file := range c.Conflicts {
			data, _ := files.ReadFile(path.Join(dir, file)) // deleting it is a resolution too
			if bytes.HasPrefix(data, []byte("<<<<<<< ")) || bytes.Contains(data, []byte("\n<<<<<<< ")) || bytes.Contains(data, []byte("\n>>>>>>> ")) {
				paths = append(paths, c.fromWorkingFolder(file))
			}
		}
		_ = files.Close()
	}
	return paths
}

package worktree

import (
	"io/fs"
	"path/filepath"

	"github.com/axcrew/axcrew/proto"
)

// builtSuffix names the folder, beside a spare tree, that has the files of its [Build].
const builtSuffix = ".built"

// Build says where the files come from that a task has compiled in a tree.
type Build struct {
	By proto.AttemptID
	// Environment stands for all that they depend on and that a build tool would not notice.
	Environment string
}

// hasCompiled reports whether a folder has an object file, or Cargo's target folder. It is all or nothing with
// such a folder's files: an object without the list of its headers would pass for current.
func hasCompiled(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if found = err == nil && (filepath.Ext(file) == ".o" || entry.Name() == ".rustc_info.json"); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

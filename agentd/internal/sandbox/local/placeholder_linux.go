package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// Only what exists can be mounted on, so a missing path gets a placeholder for
// as long as any sandbox guards the workspace. Placeholders are known by their
// looks, and so are cleared away after a crash too.
const (
	// An empty folder, which git does not list.
	placeholderMode = fs.ModeDir | fs.ModeSticky | 0o700
	// But tools take a folder named .git for a repository. That one is a link to nowhere.
	placeholderTarget = "/proc/held-by-the-ax-sandbox"
)

func (g *guard) addPlaceholders() (err error) {
	for _, name := range g.names {
		g.walk(name, func(part string, info fs.FileInfo, _ bool) {
			if info != nil {
				return
			}
			var failure error
			if path.Base(part) == ".git" {
				failure = os.Symlink(placeholderTarget, g.onHost(part))
			} else {
				failure = os.Mkdir(g.onHost(part), placeholderMode)
			}
			if failure != nil && !errors.Is(failure, fs.ErrExist) && !beyondReach(filepath.Dir(g.onHost(part)), failure) {
				err = fmt.Errorf("protect %s: %w", name, failure)
			}
		})
	}
	return err
}

// beyondReach says whether a command, too, would fail to create a file in dir.
func beyondReach(dir string, failure error) bool {
	var stat syscall.Stat_t
	return errors.Is(failure, syscall.EROFS) ||
		errors.Is(failure, fs.ErrPermission) && syscall.Stat(dir, &stat) == nil && int(stat.Uid) != os.Geteuid()
}

func (g *guard) removePlaceholders() {
	for _, name := range g.names {
		g.walk(name, func(part string, info fs.FileInfo, _ bool) {
			if target, _ := os.Readlink(g.onHost(part)); target == placeholderTarget || info != nil && info.Mode() == placeholderMode {
				_ = os.Remove(g.onHost(part)) // A folder stays if the user has put something in it.
			}
		})
	}
}

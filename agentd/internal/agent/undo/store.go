package undo

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockName = "lock"
	// copiesPrefix begins the name of a folder with what one Undo replaced, which stays for copiesLast.
	copiesPrefix = "replaced-"
	copiesLast   = 7 * 24 * time.Hour
)

// A store is a folder for one history's snapshots. Its lock tells it from one that a killed program left.
type store struct {
	dir  string
	lock *flock.Flock
}

// newStore makes one under parent, and clears away what is no longer wanted there.
func newStore(parent string) (s store, err error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return s, err
	}
	all := flock.New(filepath.Join(parent, lockName)) // Without it, a store could be swept before it is locked.
	if err := all.Lock(); err != nil {
		return s, err
	}
	defer all.Close()
	sweep(parent)
	if s.dir, err = os.MkdirTemp(parent, ""); err != nil {
		return s, err
	}
	s.lock = flock.New(filepath.Join(s.dir, lockName))
	return s, s.lock.Lock()
}

// sweep leaves what it fails to remove for the next time.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		info, err := e.Info()
		if err != nil || !e.IsDir() {
			continue
		}
		dir := filepath.Join(parent, e.Name())
		unwanted := time.Since(info.ModTime()) > copiesLast
		if !strings.HasPrefix(e.Name(), copiesPrefix) {
			lock := flock.New(filepath.Join(dir, lockName))
			unwanted, _ = lock.TryLock()
			_ = lock.Close()
		}
		if unwanted {
			_ = os.RemoveAll(dir)
		}
	}
}

func (s store) remove() error { return errors.Join(s.lock.Close(), os.RemoveAll(s.dir)) }

// newCopies makes a folder that outlasts the store.
func (s store) newCopies() (string, error) { return os.MkdirTemp(filepath.Dir(s.dir), copiesPrefix) }

func writePrivate(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(content), 0o600)
}

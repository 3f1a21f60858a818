//go:build linux || darwin

package local

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

const (
	slotPrefix = "ax-"
	guestsFile = "guests"
)

// slot is one back end's part of the state folder. The kernel frees both its
// locks however their holders end.
type slot struct {
	dir string
	// owner is locked while the back end lives.
	owner *os.File
	// guests is locked, too, while any guest does: each inherits it.
	guests *os.File
}

// claimSlot clears away the slots of dead back ends, telling swept each one's name, and makes a new one.
func claimSlot(stateDir string, swept func(name string)) (*slot, error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	}
	stateDir = resolve(stateDir)
	all, err := lock(stateDir, 0, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer unlock(all)
	entries, err := all.ReadDir(-1)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), slotPrefix) {
			continue
		}
		dead, err := sweep(filepath.Join(stateDir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if dead {
			swept(entry.Name())
		}
	}
	s := &slot{dir: filepath.Join(stateDir, slotPrefix+strings.ToLower(rand.Text()[:10]))}
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return nil, err
	}
	if s.owner, err = lock(s.dir, 0, syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if s.guests, err = lock(filepath.Join(s.dir, guestsFile), os.O_CREATE, syscall.LOCK_EX); err != nil {
		unlock(s.owner)
		return nil, err
	}
	return s, nil
}

func sweep(dir string) (dead bool, err error) {
	owner, err := lock(dir, 0, syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		return false, nil //nolint:nilerr // Its owner lives, or has just removed it.
	}
	defer unlock(owner)
	if err := awaitGuests(dir); err != nil {
		return false, err
	}
	_ = hostfs.RemoveAll(dir) // What stays is tried again next time.
	return true, nil
}

func awaitGuests(dir string) error {
	path, gone := filepath.Join(dir, guestsFile), make(chan struct{})
	go func() {
		defer close(gone)
		if file, err := lock(path, 0, syscall.LOCK_EX); err == nil {
			unlock(file)
		}
	}()
	select {
	case <-gone:
		return nil
	case <-time.After(time.Minute):
		return fmt.Errorf("processes of an earlier sandbox will not end; they hold %s open", path)
	}
}

// release waits for the guests, which must have been told to go, and removes the slot.
func (s *slot) release() error {
	defer unlock(s.owner)
	_ = s.guests.Close()
	if err := awaitGuests(s.dir); err != nil {
		return err
	}
	return hostfs.RemoveAll(s.dir)
}

func lock(path string, flags, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// unlock frees the lock even if a child that is being started still shares the file.
func unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}

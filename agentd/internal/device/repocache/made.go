package repocache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
)

// completeFile is in an entry once [Cache.Made] has made all of it.
const completeFile = "complete"

// A Recipe says how to make an entry that never changes afterwards.
type Recipe struct {
	// Kind begins the entry's name. Key has all that its content depends on.
	Kind, Key string
	// Make fills an empty folder.
	Make func(dir string) error
	// Waiting is called if another user is making it.
	Waiting func()
}

// Made begins a use of the recipe's entry, which is made once however many ask for it.
// If that fails, nothing of it is left, and the next in line tries.
func (c *Cache) Made(ctx context.Context, recipe Recipe) (*Entry, error) {
	e, err := c.use(recipe.Kind, recipe.Key)
	if err != nil {
		return nil, err
	}
	if !e.complete() {
		err = e.make(ctx, recipe)
	}
	if err != nil {
		e.Release()
		return nil, err
	}
	return e, nil
}

// Grown gets a value after [Cache.Made] has added an entry, which may call for a sweep.
func (c *Cache) Grown() <-chan struct{} { return c.grown }

func (e *Entry) complete() bool {
	_, err := os.Lstat(filepath.Join(e.Dir, completeFile))
	return err == nil
}

func (e *Entry) make(ctx context.Context, recipe Recipe) error {
	select {
	case e.writing <- struct{}{}:
	default:
		recipe.Waiting()
		select {
		case e.writing <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer e.Unlock()
	if e.complete() {
		return nil
	}
	err := errors.Join(hostfs.RemoveAll(e.Dir), os.MkdirAll(e.Dir, 0o700)) // A daemon that died may have left part of it.
	if err == nil {
		err = recipe.Make(e.Dir)
	}
	if err != nil {
		return errors.Join(err, hostfs.RemoveAll(e.Dir))
	}
	_ = os.Chtimes(e.Dir, time.Time{}, time.Now()) // Making it may have taken long.
	select {
	case e.cache.grown <- struct{}{}:
	default:
	}
	hostfs.Flush() // or a power cut could leave it complete in name only
	return os.WriteFile(filepath.Join(e.Dir, completeFile), nil, 0o600)
}

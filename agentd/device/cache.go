package device

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/proto/sleep"
)

// clearFile asks a running daemon to clear the cache, since only that knows what its tasks are using. It removes the file when it has.
const clearFile = "clear-cache"

// Holding is how much of the disk one kind of cached thing takes.
type Holding struct {
	What  string
	Count int
	Bytes int64
}

// Holdings measures the cache in a device's folder.
func Holdings(dir string) (all []Holding) {
	sizes := repocache.New(filepath.Join(dir, cacheDir)).Sizes()
	for _, kind := range []struct{ name, what string }{
		{repocache.ReposKind, "repositories"}, {repocache.TreesKind, "checkouts"}, {repocache.BuildsKind, "build caches"},
		{repocache.SetupKind, "setups"}, {repocache.ImageKind, "images"},
	} {
		h := Holding{What: kind.what, Count: len(sizes[kind.name])}
		for _, size := range sizes[kind.name] {
			h.Bytes += size
		}
		all = append(all, h)
	}
	return all
}

// ClearCache removes all of the cache in a device's folder that no task is using.
func ClearCache(ctx context.Context, dir string) error {
	request := filepath.Join(dir, clearFile)
	if err := os.WriteFile(request, nil, 0o600); err != nil {
		return err
	}
	for Running(dir) {
		if _, err := os.Lstat(request); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if !sleep.For(ctx, diskInterval) {
			return ctx.Err()
		}
	}
	return clearIfAsked(dir, repocache.New(filepath.Join(dir, cacheDir)))
}

func clearIfAsked(dir string, cache *repocache.Cache) error {
	request := filepath.Join(dir, clearFile)
	if _, err := os.Lstat(request); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(cache.Shed(func() bool { return false }), os.Remove(request))
}

package repocache

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
)

// keepOutlines is long enough for most runs. A later task gets its outline again.
const keepOutlines = 24 * time.Hour

func (r Repo) outlineFile(key string) string {
	return filepath.Join(r.Dir, "outlines", fmt.Sprintf("%.12x", sha256.Sum256([]byte(key))))
}

// Outline returns one that was saved. The cache has all the objects that it names.
func (r Repo) Outline(key string) (o commits.Outline, saved bool) {
	data, err := os.ReadFile(r.outlineFile(key))
	saved = err == nil && json.Unmarshal(data, &o) == nil
	return o, saved
}

// SaveOutline spares the later tasks of a run the asking, and shows them the same refs. It drops old ones.
func (r Repo) SaveOutline(key string, o commits.Outline) {
	dir := filepath.Dir(r.outlineFile(key))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepOutlines {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	o.TagObjects = nil // the cache has them now
	data, _ := json.Marshal(o)
	if os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(r.outlineFile(key), data, 0o600) // one that is missing or cut short is got again
	}
}

package buildcache

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/layer"
)

const (
	stackFile = "stack.json"
	// Layers are merged when there are mergeAt, and no more are taken at maxLayers.
	mergeAt, maxLayers = 8, 24
)

// stack says which of an entry's folders make up the cache. None of them ever changes.
type stack struct {
	// Lineage changes when the stack is emptied or replaced. A layer is sound only on the lineage that it was written on.
	Lineage string `json:"lineage"`
	// Layers has the newest first.
	Layers []string `json:"layers"`
}

func newName() string { return rand.Text()[:10] }

// update calls change on an entry's stack while nothing else does, and saves the result.
func update(entry *repocache.Entry, change func(*stack) error) error {
	entry.Lock()
	defer entry.Unlock()
	file := filepath.Join(entry.Dir, stackFile)
	var s stack
	before, _ := os.ReadFile(file)
	if entry.TakeUnwanted() || json.Unmarshal(before, &s) != nil {
		s = stack{Lineage: newName()}
	}
	if err := change(&s); err != nil {
		return err
	}
	after, err := json.Marshal(s)
	if err != nil || slices.Equal(before, after) {
		return err
	}
	return os.WriteFile(file, after, 0o600) // One that is torn reads as empty.
}

// pins keep layers from being removed.
type pins []*repocache.Entry

func pin(entry *repocache.Entry, names ...string) (p pins) {
	for _, name := range names {
		p = append(p, entry.Part(name))
	}
	return p
}

func (p pins) dirs() (dirs []string) {
	for _, part := range p {
		dirs = append(dirs, part.Dir)
	}
	return dirs
}

func (p pins) release() {
	for _, part := range p {
		part.Release()
	}
}

// merge makes one layer of a deep stack. Tasks go on using and adding to it meanwhile.
func merge(entry *repocache.Entry) error {
	var old []string
	var held pins
	defer func() { held.release() }()
	err := update(entry, func(s *stack) error {
		if len(s.Layers) < mergeAt {
			return nil
		}
		old = s.Layers
		held = pin(entry, append([]string{newName()}, old...)...)
		return nil
	})
	if err != nil || old == nil {
		return err
	}
	if err := layer.Merge(held[0].Dir, held[1:].dirs()); err != nil {
		return err
	}
	return update(entry, func(s *stack) error {
		if newer := len(s.Layers) - len(old); newer >= 0 && slices.Equal(s.Layers[newer:], old) {
			s.Layers = append(s.Layers[:newer], filepath.Base(held[0].Dir))
		}
		return nil
	})
}

// collect removes the layers that have left the stack, and that nothing is using or making. Such a layer never comes back.
func collect(entry *repocache.Entry) {
	var garbage []string
	_ = update(entry, func(s *stack) error {
		folders, err := os.ReadDir(entry.Dir)
		for _, folder := range folders {
			if folder.IsDir() && !slices.Contains(s.Layers, folder.Name()) && !entry.PartInUse(folder.Name()) {
				garbage = append(garbage, folder.Name())
			}
		}
		return err
	})
	for _, name := range garbage {
		_ = entry.DropPart(name) // The next task to end tries again.
	}
}

// Package undo takes back what an agent's calls did to a folder's files, and leaves what anybody else did.
package undo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// A History holds the changes that each turn's calls made. It is safe for concurrent use.
type History struct {
	store  store
	camera func() (*camera, error)
	// stop gives up the first snapshot.
	stop context.CancelFunc
	// prefix leads from the top of the camera's trees to the folder.
	prefix string

	mu    sync.Mutex
	turns []*turn
}

// A turn has each file's changes, in order.
type turn struct {
	files map[string][]change
	// gap is why a call's changes are not known, if one's are not.
	gap error
}

type change struct {
	before, after commits.Version
	byCommand     bool
}

// A moment is how things stood before a call.
type moment struct {
	tree proto.CommitID
	time time.Time
	// unseen has what was there, but is not in the tree.
	unseen map[string]bool
}

// Open begins the history of dir, which is kept under home, the program's own folder, until Close.
func Open(ctx context.Context, dir, home string) (*History, error) {
	parent := filepath.Join(home, "undo")
	store, err := newStore(parent)
	if err != nil {
		return nil, err
	}
	h := &History{store: store}
	ctx, h.stop = context.WithCancel(ctx)
	h.camera = sync.OnceValues(func() (*camera, error) {
		c, err := newCamera(ctx, dir, store.dir)
		if err == nil {
			c.overlook(home, parent)
			h.prefix, err = c.git.Text(ctx, "rev-parse", "--show-prefix")
		}
		if err == nil {
			_, _ = c.takeAll(ctx) // A call that needs it tries again.
		}
		return c, err
	})
	go h.camera() //nolint:errcheck // The first snapshot is the slow one, so it is taken while the model thinks. Close waits for it.
	return h, nil
}

// Close forgets the history.
func (h *History) Close() error {
	h.stop()
	if c, _ := h.camera(); c.root != nil {
		_ = c.root.Close()
	}
	return h.store.remove()
}

// BeginTurn must come before a turn's first call.
func (h *History) BeginTurn() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.turns = append(h.turns, &turn{files: map[string][]change{}})
}

// Watch records how the given files or, with none, any files change until done is called.
func (h *History) Watch(ctx context.Context, paths []string) (done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.turns[len(h.turns)-1]
	c, err := h.camera()
	var before moment
	if err == nil {
		before.tree, err = c.take(ctx, paths)
		before.time, before.unseen = time.Now(), maps.Clone(c.unseen)
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if err == nil {
			err = h.record(ctx, t, c, before, paths)
		}
		if err != nil {
			t.gap = err
		}
	}
}

func (h *History) record(ctx context.Context, t *turn, c *camera, before moment, paths []string) error {
	after, err := c.take(ctx, paths)
	if err != nil || after == before.tree {
		return err
	}
	edits, err := c.git.EditsBetween(ctx, before.tree, after)
	note := func(file string, before, after commits.Version) {
		if name := strings.TrimPrefix(file, h.prefix); len(paths) == 0 || slices.Contains(paths, name) {
			t.files[name] = append(t.files[name], change{before, after, len(paths) == 0})
		}
	}
	// With other ignore rules, a file that was there all along can seem new, and must never be deleted for that.
	newRules := len(paths) == 0 && slices.ContainsFunc(edits, func(e commits.Edit) bool {
		return path.Base(e.Path) == ".gitignore" || path.Base(e.From) == ".gitignore"
	})
	var older, unknown []string
	for _, e := range edits {
		// So can one that a command moved here from where no snapshot looks.
		if name := strings.TrimPrefix(e.Path, h.prefix); len(paths) == 0 && !e.Before[0].Exists() && c.olderThan(name, before.time) {
			older = append(older, name)
			continue
		}
		if name := strings.TrimPrefix(e.Path, h.prefix); len(paths) == 0 && covers(before.unseen, name) {
			unknown = append(unknown, name)
			continue
		}
		if e.From != "" {
			note(e.From, e.Before[0], commits.Version{})
			e.Before[0] = commits.Version{}
		}
		if newRules && !e.Before[0].Exists() && path.Base(e.Path) != ".gitignore" {
			t.gap = errors.New("a command changed what git ignores, so the files that it made cannot be told from yours")
		} else {
			note(e.Path, e.Before[0], e.After)
		}
	}
	if len(unknown) > 0 {
		t.gap = fmt.Errorf("what these held before a command changed them was not recorded: %s", commits.Some(unknown))
	}
	if len(older) > 0 {
		t.gap = fmt.Errorf("these are older than the command that brought them here, and may be your only copies: %s", commits.Some(older))
	}
	return err
}

// A Report says what Undo did.
type Report struct {
	Restored []string
	// Left has the reason for each file that stays as it is.
	Left map[string]error
	// Gap is why some of the turn's changes are not known, if so.
	Gap error
	// Copies is the folder that has, for a week, what was removed or overwritten. It is empty if nothing was.
	Copies string
}

// ErrNothing says that no turn's changes are left to take back.
var ErrNothing = errors.New("there is nothing to undo")

// Undo takes back the latest turn that changed files. What changed while a command ran may have been
// somebody else's doing, so those files are put to confirm first; if it declines, they are left.
func (h *History) Undo(ctx context.Context, confirm func(files []string) (bool, error)) (Report, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.turns = slices.DeleteFunc(h.turns, func(t *turn) bool { return len(t.files) == 0 && t.gap == nil })
	if len(h.turns) == 0 {
		return Report{}, ErrNothing
	}
	t := h.turns[len(h.turns)-1]
	c, err := h.camera()
	if err != nil {
		return Report{}, fmt.Errorf("changes could not be recorded: %w", err)
	}
	names := slices.Sorted(maps.Keys(t.files))
	doubtful := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !t.byCommand(name) })
	all := len(doubtful) == 0
	if !all {
		if all, err = confirm(doubtful); err != nil {
			return Report{}, err
		}
	}
	r := Report{Left: map[string]error{}, Gap: t.gap}
	if r.Copies, err = h.store.newCopies(); err != nil {
		return Report{}, err
	}
	// What the turn made goes first, since it may stand where a file or a folder was.
	made := slices.DeleteFunc(slices.Clone(names), t.existed)
	for _, name := range append(made, slices.DeleteFunc(names, func(name string) bool { return !t.existed(name) })...) {
		if !all && t.byCommand(name) {
			r.Left[name] = errors.New("you kept it")
		} else if err := c.restore(ctx, h.store.dir, r.Copies, name, t.files[name]); err != nil {
			r.Left[name] = err
		} else {
			r.Restored = append(r.Restored, name)
		}
	}
	slices.Sort(r.Restored)
	if os.Remove(r.Copies) == nil { // Only an empty folder can be.
		r.Copies = ""
	}
	h.turns = h.turns[:len(h.turns)-1]
	return r, nil
}

func (t *turn) byCommand(name string) bool {
	return slices.ContainsFunc(t.files[name], func(c change) bool { return c.byCommand })
}

func (t *turn) existed(name string) bool { return t.files[name][0].before.Exists() }

package repocache

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

func TestSweepKeepsWhatIsRecentOrInUse(t *testing.T) {
	cache, now := New(t.TempDir()), time.Now()
	type fate struct {
		age         time.Duration
		inUse, kept bool
	}
	dirs := map[string]fate{}
	for name, f := range map[string]fate{
		"newest": {time.Minute, false, true}, "newer": {time.Hour, false, true}, "past the size": {2 * time.Hour, false, false},
		"past the age": {MaxAge, false, false}, "old but in use": {MaxAge, true, true},
	} {
		entry, err := cache.Builds(proto.Repo{URL: name}, proto.RoleAdmin)
		if err != nil {
			t.Fatal(err)
		}
		size := 100_000
		if f.age == MaxAge {
			size = 0
		}
		readOnly := filepath.Join(entry.Dir, "mod")
		_ = os.Mkdir(readOnly, 0o700)
		_ = os.WriteFile(filepath.Join(readOnly, "file"), make([]byte, size), 0o400)
		_ = os.Chmod(readOnly, 0o500)
		t.Cleanup(func() { _ = hostfs.RemoveAll(entry.Dir) })
		_ = os.Chtimes(entry.Dir, now, now.Add(-f.age))
		if dirs[entry.Dir] = f; !f.inUse {
			entry.Release()
		}
	}
	if err := cache.Sweep(now, 250_000); err != nil {
		t.Fatal(err)
	}
	for dir, f := range dirs {
		if found, _ := filepath.Glob(dir + "*"); (len(found) == 1) != f.kept {
			t.Errorf("%+v: found %v", f, found)
		}
	}
}

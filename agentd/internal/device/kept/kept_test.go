package kept

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestTheLargestFilesGoFirstAndAllGoesInTime(t *testing.T) {
	parent := t.TempDir()
	at := func(name string) string { return filepath.Join(parent, filepath.FromSlash(name)) }
	for name, size := range map[string]int{"old/edit": 10, "new/edit": 20, "new/bulk": 1000, "running/bulk": 5000} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(at(name)), 0o700), os.WriteFile(at(name), make([]byte, size), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(Keep(at("old")), Keep(at("new"))); err != nil {
		t.Fatal(err)
	}
	expect := func(now time.Time, room int64, want ...string) {
		t.Helper()
		if got, err := Sweep(parent, now, room); err != nil || !slices.Equal(got, want) {
			t.Fatalf("removed %q (%v), want %q", got, err, want)
		}
	}
	expect(time.Now(), 1030)
	expect(time.Now(), 100, at("new/bulk"))
	expect(time.Now().Add(For+time.Minute), 100, at("new"), at("old"))
	if left, _ := os.ReadDir(parent); len(left) != 1 || left[0].Name() != "running" {
		t.Fatalf("left %v", left)
	}
}

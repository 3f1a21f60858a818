package hostfs

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOpenKeepsItsLimitsByEitherWay(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, "w", name) }
	if err := errors.Join(
		os.MkdirAll(in("hidden"), 0o700), os.WriteFile(in("hidden/key"), nil, 0o600), os.WriteFile(in("plain"), nil, 0o600),
		os.WriteFile(in("../outside"), nil, 0o600), os.Symlink("hidden", in("door")), os.Symlink("../outside", in("out")),
		os.Symlink("plain", in("link")), syscall.Mkfifo(in("pipe"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	f := New(in("."), nil, []string{"hidden"})
	defer f.Close()
	for name, opens := range map[string]bool{
		"plain": true, "link": true, ".": true, "hidden/key": false, "door/key": false, "out": false, "../outside": false, "pipe": false,
	} {
		file, err := f.Open(name)
		if err == nil {
			_ = file.Close()
		}
		if (err == nil) != opens {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEvalSymlinksAgreesWithTheStandardOne(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.MkdirAll(dir+"/a/b", 0o700), os.Symlink("a/b", dir+"/link"), os.Symlink("gone", dir+"/broken")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"/a/b/", "/a/b/..", "/link", "/link/..", "/broken", "/missing"} {
		want, wantErr := filepath.EvalSymlinks(dir + name)
		if got, err := EvalSymlinks(dir + name); got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%s: got %q and %v, want %q and %v", name, got, err, want, wantErr)
		}
	}
}

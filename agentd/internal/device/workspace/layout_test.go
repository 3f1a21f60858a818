//go:build unix

package workspace

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

func TestAPipeInAFoldersPlaceIsNotWaitedFor(t *testing.T) {
	ws := New(nil, t.TempDir(), &proto.Assignment{}, nil)
	top := ws.layout.onDevice("/workspace")
	if err := os.MkdirAll(filepath.Join(top, "lib"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(filepath.Join(top, "app"), 0o644); err != nil {
		t.Fatal(err)
	}
	for target, isFolder := range map[string]bool{"/workspace": true, "/workspace/lib": true, "/workspace/app": false} {
		root, err := ws.layout.open(target)
		if opened := err == nil && root.Close() == nil; opened != isFolder {
			t.Errorf("opening %s gave %v", target, err)
		}
	}
	if names, _, _ := ws.matchFiles([]string{"app", "app/*", "app/**"}); len(names) > 0 {
		t.Errorf("got %q", names)
	}
}

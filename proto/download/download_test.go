//go:build unix

package download

import (
	"os"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

func TestALinkIsSavedOnlyIfItStaysInItsFolder(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	for _, c := range []struct {
		path, link string
		saved      bool
	}{
		{"bin/tool", "../lib/tool", true},
		{"bin/top", "..", true},
		{"out", "../other", false},
		{"absolute", "/etc", false},
		{"round", "bin/top/..", false},
		{"bin/top/through", "../..", false},
		{"settings", ".git/config", false},
	} {
		if err := SaveArtifact(root, "task", proto.Artifact{Path: c.path, Link: c.link}, nil); err == nil != c.saved {
			t.Errorf("%s to %s: %v", c.path, c.link, err)
		}
	}
}

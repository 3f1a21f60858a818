package privatefile_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/axcrew/axcrew/proto/privatefile"
)

type counter struct{ Format, Count int }

func newCounter(t *testing.T) privatefile.JSON[counter] {
	return privatefile.JSON[counter]{Path: filepath.Join(t.TempDir(), "count.json"), Format: 1, Remedy: "Count again"}
}

func TestUpdatesAtOnceAreAllKept(t *testing.T) {
	file := newCounter(t)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if err := file.Update(t.Context(), func(c *counter) error { *c = counter{1, c.Count + 1}; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if got, err := file.Read(); err != nil || got.Count != 8 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAFileThatCannotBeReadIsLeftAsItIs(t *testing.T) {
	for content, want := range map[string]string{
		`{"format": 2, "count": "many"}`: "is from a newer AXCrew",
		`{"version": 2}`:                 "is from a newer AXCrew",
		`{"format": 1, "count": "many"}`: "is damaged. Count again",
		`{"another": "program's"}`:       "is damaged. Count again",
		`{"format": 1, "cou`:             "is damaged. Count again",
	} {
		file := newCounter(t)
		if err := os.WriteFile(file.Path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := file.Update(t.Context(), func(*counter) error { return nil })
		if now, _ := os.ReadFile(file.Path); err == nil || !strings.Contains(err.Error(), want) || string(now) != content {
			t.Errorf("%s gave %v, and became %s", content, err, now)
		}
	}
}

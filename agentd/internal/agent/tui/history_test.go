package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestHistoryKeepsTheLatestAndStaysBounded(t *testing.T) {
	h := History(filepath.Join(t.TempDir(), "new", "history"))
	var want []string
	for i := range 2*maxHistory + 1 {
		want = append(want, fmt.Sprintf("line %d\n\t二", i))
		h.add(want[i])
	}
	h.add(strings.Repeat("x", maxRemembered+1))
	if got := h.load(); !slices.Equal(got, want[maxHistory+1:]) {
		t.Errorf("got %d entries, from %q", len(got), got[0])
	}
	if data, err := os.ReadFile(string(h)); err != nil || strings.Count(string(data), "\n") != maxHistory {
		t.Errorf("the file was not cut: %d bytes, %v", len(data), err)
	}
}

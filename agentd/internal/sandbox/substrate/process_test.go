package substrate

import (
	"slices"
	"strings"
	"testing"
)

func TestStreamFindsTheMarkWhereverItIsCut(t *testing.T) {
	const printed = "a\x01b\x01I\x01"
	whole := []byte(printed + "\x01ID-042late")
	for size := 1; size <= len(whole); size++ {
		var got strings.Builder
		s := stream{w: &got, mark: []byte("\x01ID-")}
		for piece := range slices.Chunk(whole, size) {
			s.take(piece)
		}
		if got.String() != printed || s.code == nil || *s.code != 42 {
			t.Errorf("in pieces of %d bytes, it passes on %q", size, got.String())
		}
	}
}

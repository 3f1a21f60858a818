package secret

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"testing"
)

func TestIndexFindsEveryPatternAtEveryPlaceOnce(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := make([]byte, 1+random.IntN(60))
		for i := range text {
			text[i] = "aab"[random.IntN(3)]
		}
		var list []pattern
		want, got := map[match]int{}, map[match]int{}
		for _, name := range []string{"x", "y", "z"} {
			from := random.IntN(len(text))
			p := pattern{name, text[from:min(from+1+random.IntN(2*minPiece), len(text))]}
			list = append(list, p)
			for at := range text {
				if bytes.HasPrefix(text[at:], p.text) {
					want[match{name, at, at + len(p.text)}]++
				}
			}
		}
		for _, found := range newIndex(list).find(text) {
			got[found]++
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: in %s it found %v, want %v", seed, text, got, want)
		}
	}
}

package secret

import (
	"bytes"
	"encoding/binary"
)

// An index reads a gram of gramBytes at every stride of a text. A pattern
// of minPiece bytes or more has one of those whole, wherever it starts.
const (
	gramBytes = 4
	stride    = minPiece - gramBytes + 1
	sieveBits = 13
)

// index finds any number of patterns in one pass over a text.
type index struct {
	// anchors has the grams at the first stride places of each pattern. sieve rules out most others quickly.
	anchors map[uint32][]anchor
	sieve   [1 << sieveBits]bool
	// short has the patterns that could lie between two grams, and are sought one by one.
	short []pattern
}

// anchor is a place in a pattern.
type anchor struct {
	pattern
	offset int
}

func gramAt(text []byte, at int) uint32 { return binary.LittleEndian.Uint32(text[at:]) }

// slotOf is Knuth's multiplicative hash.
func slotOf(gram uint32) uint32 { return gram * 2654435761 >> (32 - sieveBits) }

func newIndex(list []pattern) *index {
	x := &index{anchors: map[uint32][]anchor{}}
	for _, p := range list {
		if len(p.text) < minPiece {
			x.short = append(x.short, p)
			continue
		}
		for offset := range stride {
			gram := gramAt(p.text, offset)
			x.anchors[gram], x.sieve[slotOf(gram)] = append(x.anchors[gram], anchor{p, offset}), true
		}
	}
	return x
}

// find returns every place where text has a pattern, in no order. A nil index has no patterns.
func (x *index) find(text []byte) (found []match) {
	if x == nil {
		return nil
	}
	for at := 0; at+gramBytes <= len(text); at += stride {
		gram := gramAt(text, at)
		if !x.sieve[slotOf(gram)] {
			continue
		}
		for _, a := range x.anchors[gram] {
			if start := at - a.offset; start >= 0 && bytes.HasPrefix(text[start:], a.text) {
				found = append(found, match{a.name, start, start + len(a.text)})
			}
		}
	}
	for _, p := range x.short {
		for from := 0; ; from++ {
			i := bytes.Index(text[from:], p.text)
			if i < 0 {
				break
			}
			from += i
			found = append(found, match{p.name, from, from + len(p.text)})
		}
	}
	return found
}

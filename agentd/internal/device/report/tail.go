package report

import (
	"bytes"
	"slices"
)

// tailLimit is how much a [Tail] keeps.
const tailLimit = 8 << 10

// Tail keeps the end of what is written to it.
type Tail []byte

func (b *Tail) Write(p []byte) (int, error) {
	end := p[max(len(p)-tailLimit, 0):]
	*b = append(slices.Delete(*b, 0, max(len(*b)+len(end)-tailLimit, 0)), end...)
	return len(p), nil
}

// WholeLines leaves out a line that was cut, since what is left of a secret in it could not be masked.
func (b *Tail) WholeLines() []byte {
	if len(*b) < tailLimit {
		return *b
	}
	_, rest, _ := bytes.Cut(*b, []byte("\n"))
	return rest
}

// Close does nothing.
func (*Tail) Close() error { return nil }

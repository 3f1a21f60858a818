package secret

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Finder looks for the values of secrets in all that is written to it.
type Finder struct {
	values map[proto.SecretRef][]byte
	// window has the end of what was written, so that a value across two writes is found.
	window  []byte
	longest int
	found   *proto.SecretRef
}

// NewFinder returns a finder of the given secrets.
func NewFinder(secrets map[proto.SecretRef]string) *Finder {
	f := &Finder{values: map[proto.SecretRef][]byte{}}
	for ref, value := range secrets {
		f.values[ref], f.longest = []byte(cmp.Or(strings.TrimSpace(value), value)), max(f.longest, len(value))
	}
	return f
}

func (f *Finder) Write(p []byte) (int, error) {
	f.window = append(f.window, p...)
	for ref, value := range f.values {
		if f.found == nil && bytes.Contains(f.window, value) {
			f.found = &ref
		}
	}
	f.window = append(f.window[:0], f.window[max(len(f.window)-f.longest, 0):]...)
	return len(p), nil
}

// Found returns a secret whose value was written, if any was.
func (f *Finder) Found() (ref proto.SecretRef, found bool) {
	if f.found == nil {
		return ref, false
	}
	return *f.found, true
}

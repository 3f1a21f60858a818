package proto

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/axcrew/axcrew/proto/lazy"
)

// Labels describe a device, or the devices that a task may run on.
type Labels map[string]string

// Every device has these labels.
const (
	LabelName = "name"
	LabelOS   = "os"
	LabelArch = "arch"
)

// Has reports whether l includes all of want.
func (l Labels) Has(want Labels) bool {
	for key, value := range want {
		if have, ok := l[key]; !ok || have != value {
			return false
		}
	}
	return true
}

// String lists the labels in order, as "arch=arm64, os=darwin".
func (l Labels) String() string {
	pairs := make([]string, 0, len(l))
	for _, key := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, key+"="+l[key])
	}
	return strings.Join(pairs, ", ")
}

const (
	maxLabels     = 64
	maxLabelBytes = 128
)

var labelKey = lazy.Regexp(`^[\pL\pN][\pL\pM\pN._/-]*$`)

// Check refuses labels that a device may not carry.
func (l Labels) Check() error {
	if len(l) > maxLabels {
		return fmt.Errorf("a device can have at most %d labels", maxLabels)
	}
	for key, value := range l {
		switch {
		case len(key) > maxLabelBytes || len(value) > maxLabelBytes:
			return fmt.Errorf("a label's name and value can each have at most %d bytes", maxLabelBytes)
		case !labelKey().MatchString(key):
			return fmt.Errorf("label name %q may have only letters, digits and . _ / -", key)
		case strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }):
			return fmt.Errorf("label %s has a character that cannot be printed: %q", key, value)
		}
	}
	return nil
}

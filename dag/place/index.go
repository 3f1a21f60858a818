package place

import (
	"cmp"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/proto"
)

// label is one of [proto.Labels]. The zero value stands for one that every device has.
type label struct{ key, value string }

func inOrder(labels proto.Labels) []label {
	all := make([]label, 0, len(labels)+1)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, label{key, labels[key]})
	}
	return all
}

// index files values under labels, each list in the order of filing.
type index[T comparable] map[label][]T

func (x index[T]) remove(l label, value T) {
	if x[l] = slices.DeleteFunc(x[l], func(other T) bool { return other == value }); len(x[l]) == 0 {
		delete(x, l)
	}
}

// rarest returns the one of labels that has the least under it.
func (x index[T]) rarest(labels []label) label {
	if len(labels) == 0 {
		return label{}
	}
	return slices.MinFunc(labels, func(a, b label) int { return cmp.Compare(len(x[a]), len(x[b])) })
}

// Roster finds devices by their labels.
type Roster[Device comparable] struct{ byLabel index[Device] }

// NewRoster returns an empty roster.
func NewRoster[Device comparable]() Roster[Device] { return Roster[Device]{index[Device]{}} }

// Add lists a device that has no labels yet.
func (r Roster[Device]) Add(d Device) { r.byLabel[label{}] = append(r.byLabel[label{}], d) }

// Relabel notes a change in a device's labels.
func (r Roster[Device]) Relabel(d Device, from, to proto.Labels) {
	for key, value := range from {
		if !to.Has(proto.Labels{key: value}) {
			r.byLabel.remove(label{key, value}, d)
		}
	}
	for key, value := range to {
		if l := (label{key, value}); !from.Has(proto.Labels{key: value}) {
			r.byLabel[l] = append(r.byLabel[l], d)
		}
	}
}

// Candidates returns devices among which are all that have a class's labels.
func (r Roster[Device]) Candidates(class *Class) []Device {
	return r.byLabel[r.byLabel.rarest(class.labels)]
}

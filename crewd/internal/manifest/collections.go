package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// list is a sequence.
type list[T any] struct {
	pos
	items []T
}

func (l *list[T]) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if !d.Expect(n, yaml.SequenceNode, what) {
		return
	}
	*l = list[T]{yamlfile.PosOf(n), make([]T, len(n.Content))}
	item := d.ItemOf(what)
	for i, node := range n.Content {
		d.Decode(node, &l.items[i], item)
	}
}

// taskList is a workflow's tasks.
type taskList list[task]

func (l *taskList) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if !d.Expect(n, yaml.SequenceNode, what) {
		return
	}
	if len(n.Content) > proto.MaxTasks {
		d.Refuse(yamlfile.PosOf(n), tooManyTasks, proto.MaxTasks)
		return
	}
	*l = taskList{yamlfile.PosOf(n), make([]task, len(n.Content))}
	for i, node := range n.Content {
		l.items[i].settings = noSettings
		d.Decode(node, &l.items[i], "a task")
	}
}

// words is a list of text, or one item on its own.
type words struct{ list[text] }

func (w *words) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if n.Kind == yaml.ScalarNode {
		n = &yaml.Node{Kind: yaml.SequenceNode, Line: n.Line, Column: n.Column, Content: []*yaml.Node{n}}
	}
	w.list.Decode(d, n, what)
}

func values(texts []text) []string {
	var all []string
	for _, t := range texts {
		all = append(all, t.value)
	}
	return all
}

// dict is a mapping whose keys the author chooses, in the order of the file.
type dict[T any] struct {
	pos
	entries []entry[T]
}

type entry[T any] struct {
	key   text
	value T
}

func (m *dict[T]) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if !d.Expect(n, yaml.MappingNode, what) {
		return
	}
	m.pos = yamlfile.PosOf(n)
	for key, value := range d.Pairs(n) {
		e := entry[T]{key: text{yamlfile.PosOf(key), key.Value}}
		d.Decode(value, &e.value, fmt.Sprintf("%s.%.80s", what, key.Value))
		m.entries = append(m.entries, e)
	}
}

// over returns m with those entries of base, first, whose keys it lacks.
func (m dict[T]) over(base dict[T]) dict[T] {
	if len(m.entries) == 0 || len(base.entries) == 0 {
		return dict[T]{m.Or(base.pos), either(m.entries, base.entries)}
	}
	own := make(map[string]bool, len(m.entries))
	for _, e := range m.entries {
		own[e.key.value] = true
	}
	var all []entry[T]
	for _, e := range base.entries {
		if !own[e.key.value] {
			all = append(all, e)
		}
	}
	return dict[T]{m.pos, append(all, m.entries...)}
}

func either[T any](a, b []T) []T {
	if len(a) > 0 {
		return a
	}
	return b
}

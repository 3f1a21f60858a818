package cluster

import (
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

const a, b, c = "https://a:8765", "https://b:8765", "https://b:9000"

func as(self string, m Members) Members {
	m.Self = self
	return m
}

func TestFirstFormatKeepsItsNamesInJetStream(t *testing.T) {
	m, err := Decode([]byte(`{"format": 1, "self": "https://a:8765", "nodes": ["https://a:8765", "https://b:8765"]}`))
	if err != nil || m.Lone || m.ClusterName() != "axcrew" || m.ServerName(b) != "b:8766" {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestWhatANodeMakesOfAnothersNews(t *testing.T) {
	three := Members{Self: a, Epoch: 1}.With(a, b, c)
	deleted := three.Without(c)
	forming := Members{Self: a}.Alone().With(b)
	for name, test := range map[string]struct {
		own, other  Members
		nodes, left string
		forming     bool
	}{
		"a deletion spreads":                  {own: as(b, three), other: deleted, nodes: a + b},
		"and stale news does not undo it":     {own: deleted, other: as(b, three), nodes: a + b},
		"the deleted node is told":            {own: as(c, three), other: deleted, nodes: a + b + c, left: "delete node"},
		"a new node may have its address":     {own: deleted, other: deleted.ForNewNode(c), nodes: a + b + c},
		"but its old disk may not":            {own: as(c, three), other: deleted.With(c), nodes: a + b + c, left: "delete node"},
		"a recovery leaves the others behind": {own: as(b, three), other: three.Alone().With(b), nodes: a + b + c, left: "gone on without"},
		"and is not undone by them":           {own: three.Alone(), other: as(b, three), nodes: a},
		"a new node waits for the copy":       {own: forming.ForNewNode(b), other: forming, nodes: a + b, forming: true},
		"begins again with the first":         {own: forming.ForNewNode(b), other: forming.Alone().With(b), nodes: a + b, forming: true},
		"or is given up on":                   {own: forming.ForNewNode(b), other: forming.Alone(), nodes: a + b, forming: true, left: "given up"},
		"and belongs once it hears a member":  {own: three.ForNewNode(b), other: three, nodes: a + b + c},
	} {
		got := test.own.Given(test.other)
		if strings.Join(got.Nodes, "") != test.nodes || got.Forming != test.forming || (got.Left == "") != (test.left == "") || !strings.Contains(got.Left, test.left) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestNodeIsFoundByURLOrAddressOrHost(t *testing.T) {
	m := Members{}.With(a, b, c, "https://d")
	for name, want := range map[string]string{a + "/": a, "A": a, "b:9000": c, "d:443": "https://d", "b": "invalid", "a:1": "not_found", "": "not_found"} {
		if got, err := m.Find(name); got+string(proto.CodeOf(err)) != want {
			t.Errorf("%q: got %q, %v; want %s", name, got, err, want)
		}
	}
}

package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

// Endings are a protocol's reasons for a reply's end, each list separated by
// spaces. Any other reason is a failure that may pass.
type Endings struct{ Whole, Cut, Blocked string }

// Judge says whether a reply that ended for a reason was cut short, or is no reply at all.
func (e Endings) Judge(reason string) (cut bool, err error) {
	among := func(list string) bool { return slices.Contains(strings.Fields(list), reason) }
	switch {
	case reason == "":
		return false, Broken("the model's stream ended before the reply was finished")
	case among(e.Blocked):
		return false, &model.Error{Message: "the provider's content filter stopped the reply (" + reason + ")"}
	case !among(e.Whole) && !among(e.Cut):
		return false, model.Classify(0, nil, reason, fmt.Sprintf("the model stopped for the reason %q", reason))
	}
	return among(e.Cut), nil
}

// A Draft is a reply whose blocks are still arriving.
type Draft struct {
	Stream func(model.Delta)
	// Ending is the reason that the service gave for the reply's end, if it has.
	Ending string
	Usage  model.Usage

	blocks  []*Growing
	byIndex map[int]*Growing
}

// Growing is a block of a [Draft].
type Growing struct {
	Block
	// pieces is the text, or a call's arguments.
	pieces strings.Builder
}

// At returns the block with an index, which is begun if it is new.
func (d *Draft) At(index int, kind Kind) *Growing {
	if d.byIndex == nil {
		d.byIndex = map[int]*Growing{}
	}
	if b := d.byIndex[index]; b == nil || b.Kind != kind {
		d.byIndex[index] = &Growing{Block: Block{Kind: kind}}
		d.blocks = append(d.blocks, d.byIndex[index])
	}
	return d.byIndex[index]
}

// Add appends to a block's text, or to a call's arguments.
func (d *Draft) Add(index int, kind Kind, piece string) *Growing {
	b := d.At(index, kind)
	if b.pieces.WriteString(piece); kind != Call && piece != "" {
		d.Stream(model.Delta{Text: piece, Thought: kind == Thought})
	}
	return b
}

// Reply returns the finished reply. Its state holds the order of the blocks, if any is more than text or a call.
func (d *Draft) Reply(endings Endings) (r model.Reply, err error) {
	if r.Cut, err = endings.Judge(d.Ending); err != nil {
		return model.Reply{}, err
	}
	if d.Usage != (model.Usage{}) {
		r.Usage = &d.Usage
	}
	var text strings.Builder
	var layout []Block
	for _, g := range d.blocks {
		b := g.Block
		switch b.Kind {
		case Text:
			b.Length, _ = text.WriteString(g.pieces.String())
		case Call:
			if b.Call.Arguments == "" {
				b.Call.Arguments = g.pieces.String()
			}
			r.Message.Calls = append(r.Message.Calls, b.Call)
		case Thought:
			b.Text = g.pieces.String()
		}
		layout = append(layout, b)
	}
	r.Message.Role, r.Message.Text = model.Assistant, text.String()
	if slices.ContainsFunc(layout, func(b Block) bool { return b.Kind == Thought || b.Signature != "" }) {
		r.Message.State, err = json.Marshal(layout)
	}
	return r, err
}

package chat

import (
	"cmp"
	"encoding/json"
	"strings"
)

// A detail is one block of a model's reasoning, as OpenRouter and Vercel pass it on.
type detail struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitempty"`
	Format    string  `json:"format,omitempty"`
	Index     *int    `json:"index,omitempty"`
	Text      *string `json:"text,omitempty"`
	Summary   *string `json:"summary,omitempty"`
	Signature string  `json:"signature,omitempty"`
}

// words returns the field that is streamed in pieces, or nil for a kind of block that comes whole.
func (d *detail) words() **string {
	return map[string]**string{"reasoning.text": &d.Text, "reasoning.summary": &d.Summary}[d.Type]
}

// continues reports whether d is the next piece of a block. A signature ends one.
func (d *detail) continues(block *detail) bool {
	return d.Type == block.Type && block.Signature == "" && (d.Index == nil || block.Index == nil || *d.Index == *block.Index)
}

// joinDetails puts streamed pieces together into the blocks that the model wrote, which are all that it takes back.
func joinDetails(pieces []json.RawMessage) (blocks []json.RawMessage) {
	var open *detail
	var words strings.Builder
	end := func() {
		if open != nil {
			*open.words() = new(words.String())
			block, _ := json.Marshal(open) // It has only text and a number.
			blocks, open = append(blocks, block), nil
			words.Reset()
		}
	}
	for _, raw := range pieces {
		var piece detail
		if json.Unmarshal(raw, &piece) != nil || piece.words() == nil {
			end()
			blocks = append(blocks, raw)
			continue
		}
		if open == nil || !piece.continues(open) {
			end()
			open = &piece
		}
		open.ID, open.Format, open.Signature = cmp.Or(open.ID, piece.ID), cmp.Or(open.Format, piece.Format), piece.Signature
		if text := *piece.words(); text != nil {
			words.WriteString(*text)
		}
	}
	end()
	return blocks
}

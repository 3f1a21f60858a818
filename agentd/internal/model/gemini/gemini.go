// Package gemini speaks Google's generateContent protocol, which Vertex AI shares.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

// FUNCTION_CALL is not Google's, but imitators send it.
var endings = wire.Endings{
	Whole: "STOP FUNCTION_CALL", Cut: "MAX_TOKENS CONTINUATION",
	Blocked: "SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII IMAGE_SAFETY ESCALATION PUP_LIMITED_DISABLED MODEL_ARMOR",
}

// Provider is one model at a service whose BaseURL leads up to /models.
type Provider struct{ wire.Service }

type chunk struct {
	Candidates []struct {
		Content      content
		FinishReason string
	}
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  struct{ PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
	Error          *json.RawMessage
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d, index := wire.Draft{Stream: stream}, 0
	path := "/models/" + url.PathEscape(strings.TrimPrefix(p.Model, "models/")) + ":streamGenerateContent?alt=sse"
	err := wire.Stream(ctx, p.Service, path, p.encode(req), wire.SSE, func(_ string, c *chunk) error {
		if c.Error != nil {
			return wire.Failed(wire.ErrorText(*c.Error))
		} else if reason := c.PromptFeedback.BlockReason; reason != "" {
			return &model.Error{Message: "the provider's content filter refused the prompt (" + reason + ")"}
		}
		if u := c.UsageMetadata; u.PromptTokenCount > 0 {
			d.Usage = model.Usage{Input: u.PromptTokenCount, Cached: u.CachedContentTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount}
		}
		for _, candidate := range c.Candidates {
			for _, part := range candidate.Content.Parts {
				// Pieces of text run together, up to a call or a signature.
				if add(&d, index, part).Signature = part.Signature; part.Call != nil || part.Signature != "" {
					index++
				}
			}
			d.Ending = cmp.Or(candidate.FinishReason, d.Ending)
		}
		return nil
	})
	if err != nil {
		return model.Reply{}, err
	}
	return d.Reply(endings)
}

func add(d *wire.Draft, index int, p part) *wire.Growing {
	text := *cmp.Or(p.Text, new(""))
	switch {
	case p.Call != nil:
		b := d.At(index, wire.Call)
		b.Call = model.Call{ID: p.Call.ID, Name: p.Call.Name, Arguments: string(p.Call.Args)}
		if p.Call.ID != "" {
			b.Call.State = named
		}
		return b
	case p.Thought:
		return d.Add(index, wire.Thought, text)
	}
	return d.Add(index, wire.Text, text)
}

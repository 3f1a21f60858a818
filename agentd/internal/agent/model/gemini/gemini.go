// Package gemini speaks Google's generateContent protocol, which Vertex AI shares.
package gemini

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"

	"google.golang.org/genai"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// FUNCTION_CALL is not Google's, but imitators send it.
var endings = wire.Endings{
	Whole: "STOP FUNCTION_CALL", Cut: "MAX_TOKENS CONTINUATION",
	Blocked: "SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII IMAGE_SAFETY ESCALATION PUP_LIMITED_DISABLED MODEL_ARMOR",
}

// Provider is one model at one service. Vertex AI's needs no BaseURL.
type Provider struct {
	wire.Service
	Vertex bool
	// Project and Location are for Vertex AI without a key.
	Project, Location string
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := draft{Draft: wire.Draft{Stream: stream}}
	err := p.Call(ctx, wire.Events(""), func(ctx context.Context, transport *http.Client) error {
		client, err := p.client(ctx, transport)
		if err != nil {
			return err
		}
		for chunk, err := range client.Models.GenerateContentStream(ctx, p.Model, p.contents(req), p.settings(req)) {
			if failure, ok := errors.AsType[genai.APIError](err); ok {
				return wire.Failed(failure.Message)
			} else if err != nil {
				return err
			} else if err := d.take(chunk); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return model.Reply{}, err
	}
	return d.Reply(endings)
}

// muted is held while the standard logger is silent.
var muted sync.Mutex

// client sets all that the SDK would otherwise take from the environment.
func (p Provider) client(ctx context.Context, transport *http.Client) (*genai.Client, error) {
	c := genai.ClientConfig{Backend: genai.BackendGeminiAPI, HTTPClient: transport, Project: p.Project, Location: p.Location}
	if c.HTTPOptions.BaseURL, c.HTTPOptions.APIVersion = p.Root(); p.Vertex {
		c.Backend, c.HTTPOptions.APIVersion = genai.BackendVertexAI, cmp.Or(c.HTTPOptions.APIVersion, "v1")
	}
	if p.Project == "" {
		c.APIKey = "the transport has it"
	}
	// It still reads the environment, and logs which of the keys there it would use.
	muted.Lock()
	defer muted.Unlock()
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard)
	return genai.NewClient(ctx, &c)
}

type draft struct {
	wire.Draft
	// index is the current block's. Pieces of text run together, up to a call or a signature.
	index int
}

func (d *draft) take(c *genai.GenerateContentResponse) error {
	if f := c.PromptFeedback; f != nil && f.BlockReason != "" {
		return &model.Error{Message: "the provider's content filter refused the prompt (" + string(f.BlockReason) + ")"}
	}
	if u := c.UsageMetadata; u != nil && u.PromptTokenCount > 0 {
		d.Usage = model.Usage{Input: int(u.PromptTokenCount), Cached: int(u.CachedContentTokenCount), Output: int(u.CandidatesTokenCount + u.ThoughtsTokenCount)}
	}
	for _, candidate := range c.Candidates {
		candidate = cmp.Or(candidate, &genai.Candidate{})
		for _, part := range cmp.Or(candidate.Content, &genai.Content{}).Parts {
			part = cmp.Or(part, &genai.Part{})
			if d.add(part).Signature = base64.StdEncoding.EncodeToString(part.ThoughtSignature); part.FunctionCall != nil || len(part.ThoughtSignature) > 0 {
				d.index++
			}
		}
		d.Ending = cmp.Or(string(candidate.FinishReason), d.Ending)
	}
	return nil
}

func (d *draft) add(p *genai.Part) *wire.Growing {
	switch call := p.FunctionCall; {
	case call != nil:
		b := d.At(d.index, wire.Call)
		if b.Call = (model.Call{ID: call.ID, Name: call.Name}); call.Args != nil {
			b.Call.Arguments = asTyped(call.Args)
		}
		if call.ID != "" {
			b.Call.State = named
		}
		return b
	case p.Thought:
		return d.Add(d.index, wire.Thought, p.Text)
	}
	return d.Add(d.index, wire.Text, p.Text)
}

// asTyped leaves <, > and & as they are, since people are shown arguments to approve.
func asTyped(arguments map[string]any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(arguments) // They were JSON a moment ago.
	return strings.TrimSpace(text.String())
}

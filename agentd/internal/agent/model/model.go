// Package model says what the agent loop needs of a language model. Its
// sub-packages speak the providers' protocols.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
)

// A Provider makes one attempt at one request. It is safe for concurrent use.
type Provider interface {
	// Complete hands text to stream as it arrives. It returns a Reply only if
	// the service said that the reply was finished, and otherwise an [*Error].
	Complete(ctx context.Context, req Request, stream func(Delta)) (Reply, error)
}

// A Model is a Provider and the facts about it.
type Model struct {
	Provider
	// ID is "provider/name".
	ID string
	// Window is the most tokens that a request and its reply can hold together.
	Window int
	// MaxOutput is the most tokens in a reply, or 0 to leave that to the service.
	MaxOutput int
	// Effort is what to put in each [Request].
	Effort string
	Price  Price
	// AskWindow is set if Window is only a guess. It returns the service's own figure, or 0 if that gives none.
	AskWindow func(context.Context) (int, error)
	// Fallback, if set, takes over when this model cannot be had.
	Fallback *Model
}

// Price is in US dollars per million tokens.
type Price struct {
	Input  float64 `yaml:"input"`
	Output float64 `yaml:"output"`
	// CachedInput and CacheWrite are the same as Input if zero.
	CachedInput float64 `yaml:"cachedInput"`
	CacheWrite  float64 `yaml:"cacheWrite"`
	// Long, if set, is the price of a whole request whose input has more than Above tokens.
	Long  *Price `yaml:"-"`
	Above int    `yaml:"-"`
}

// Of returns the cost of u in dollars.
func (p Price) Of(u Usage) float64 {
	if p.Long != nil && u.Input > p.Above {
		return p.Long.Of(u)
	}
	cache := float64(u.Cached)*cmp.Or(p.CachedInput, p.Input) + float64(u.Written)*cmp.Or(p.CacheWrite, p.Input)
	return (float64(u.Input-u.Cached-u.Written)*p.Input + cache + float64(u.Output)*p.Output) / 1e6
}

// A Request is everything that the model sees.
type Request struct {
	System    string
	Messages  []Message
	Tools     []Tool
	MaxOutput int
	// Effort is how hard the model should think, or empty to leave that to the service.
	Effort string
}

// WithoutImages returns r with a note in place of its images, and whether it had any.
func (r Request) WithoutImages() (_ Request, had bool) {
	r.Messages = slices.Clone(r.Messages)
	for i := range r.Messages {
		if m := &r.Messages[i]; len(m.Images) > 0 {
			m.Images, m.Text, had = nil, m.Text+"\n[The image is left out: your service refused it.]", true
		}
	}
	return r, had
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Role says whose a message is.
type Role string

// An Assistant message with calls is followed by one ToolResult for each, in order.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// A Message is one entry of a conversation. Sessions store it as JSON.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"images,omitempty"`
	Calls  []Call  `json:"calls,omitempty"`
	// CallID and Failed belong to a ToolResult.
	CallID string `json:"callId,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Author is the ID of the model that wrote an Assistant message.
	Author string `json:"author,omitempty"`
	// State is the author's reasoning, in a form that only its Provider reads.
	State json.RawMessage `json:"state,omitempty"`
}

// For returns m as the given model may see it: with reasoning only if its own.
func (m Message) For(modelID string) Message {
	if m.Role != Assistant || m.Author == modelID {
		return m
	}
	return m.WithoutReasoning()
}

// HasReasoning reports whether m or one of its calls has a State.
func (m Message) HasReasoning() bool {
	return m.State != nil || slices.ContainsFunc(m.Calls, func(c Call) bool { return c.State != nil })
}

// WithoutReasoning returns m with no State, in its calls either.
func (m Message) WithoutReasoning() Message {
	calls := m.Calls
	m.State, m.Calls = nil, nil
	for _, c := range calls {
		c.State = nil
		m.Calls = append(m.Calls, c)
	}
	return m
}

// A Call is the model's wish to use a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is as the model wrote it, which need not be JSON.
	Arguments string `json:"arguments"`
	// State is like [Message.State].
	State json.RawMessage `json:"state,omitempty"`
}

// An Image is a picture for the model to look at.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// A Delta is the next piece of a reply.
type Delta struct {
	Text    string
	Thought bool
}

// A Reply is a finished response.
type Reply struct {
	Message Message
	// Cut says that the reply stopped at the token limit, or that the service paused it.
	Cut bool
	// Usage is nil if the service reported none.
	Usage *Usage
}

// Usage counts a request's tokens. Input includes those read from the cache, and those written to it.
type Usage struct {
	Input, Cached, Written, Output int
}

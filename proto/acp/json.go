package acp

import (
	"bytes"
	"encoding/json"
)

// wire is the union of the protocol's updates. Content is one block in a
// chunk, and a list in a tool call.
type wire[C any] struct {
	Kind       Kind            `json:"sessionUpdate"`
	ToolCallID string          `json:"toolCallId,omitempty"`
	Name       string          `json:"name,omitempty"`
	Severity   string          `json:"severity,omitempty"`
	Title      string          `json:"title,omitempty"`
	ToolKind   ToolKind        `json:"kind,omitempty"`
	Status     Status          `json:"status,omitempty"`
	RawInput   json.RawMessage `json:"rawInput,omitempty"`
	Content    C               `json:"content,omitzero"`
	Used       *int            `json:"used,omitempty"`
	Size       *int            `json:"size,omitempty"`
	Cost       cost            `json:"cost,omitzero"`
	Meta       meta            `json:"_meta,omitzero"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type callContent struct {
	Type    string `json:"type"`
	Content block  `json:"content,omitzero"`
	*Diff
}

type cost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

type meta struct {
	Subagent string `json:"subagent,omitempty"`
	Key      string `json:"key,omitempty"`
	Total    Spend  `json:"total,omitzero"`
}

// MarshalJSON writes a session update.
func (u Update) MarshalJSON() ([]byte, error) {
	w := wire[any]{Kind: u.Kind, Meta: meta{Subagent: u.Subagent, Key: u.Key}}
	switch u.Kind {
	case UserMessageChunk, AgentMessageChunk, AgentThoughtChunk:
		w.Content = block{"text", u.Text}
	case ToolCallBegun, ToolCallUpdated:
		c := u.Call
		w.ToolCallID, w.Name, w.Title, w.ToolKind, w.Status, w.RawInput = c.ID, c.Name, c.Title, c.Kind, c.Status, c.Input
		if parts := c.content(); parts != nil {
			w.Content = parts
		}
	case UsageUpdated:
		w.Used, w.Size, w.Meta.Total = &u.Usage.Used, &u.Usage.Size, u.Usage.Total
		if usd := u.Usage.Total.USD; usd > 0 {
			w.Cost = cost{usd, "USD"}
		}
	case Notice:
		w.Severity, w.Title = "info", u.Text
	default:
		return u.Raw.MarshalJSON()
	}
	return json.Marshal(w)
}

func (c ToolCall) content() (parts []callContent) {
	if c.Output != "" {
		parts = append(parts, callContent{Type: "content", Content: block{"text", c.Output}})
	}
	for _, diff := range c.Diffs {
		parts = append(parts, callContent{Type: "diff", Diff: &diff})
	}
	return parts
}

// UnmarshalJSON reads a session update from any agent. Of content, it keeps the text and the diffs.
func (u *Update) UnmarshalJSON(data []byte) error {
	var w wire[json.RawMessage]
	if err := json.Unmarshal(data, &w); err != nil {
		return err
	}
	*u = Update{Kind: w.Kind, Subagent: w.Meta.Subagent, Key: w.Meta.Key}
	switch w.Kind {
	case UserMessageChunk, AgentMessageChunk, AgentThoughtChunk:
		var b block
		err := json.Unmarshal(w.Content, &b)
		u.Text = b.Text
		return err
	case ToolCallBegun, ToolCallUpdated:
		u.Call = ToolCall{ID: w.ToolCallID, Name: w.Name, Title: w.Title, Kind: w.ToolKind, Status: w.Status, Input: w.RawInput}
		if w.Content == nil {
			return nil
		}
		var parts []callContent
		err := json.Unmarshal(w.Content, &parts)
		for _, p := range parts {
			u.Call.Output += p.Content.Text
			if p.Type == "diff" && p.Diff != nil {
				u.Call.Diffs = append(u.Call.Diffs, *p.Diff)
			}
		}
		return err
	case UsageUpdated:
		u.Usage.Total = w.Meta.Total
		if w.Used != nil && w.Size != nil {
			u.Usage.Used, u.Usage.Size = *w.Used, *w.Size
		}
		if w.Cost.Currency == "USD" {
			u.Usage.Total.USD = w.Cost.Amount
		}
	case Notice:
		u.Text = w.Title
	default:
		u.Raw = bytes.Clone(data)
	}
	return nil
}

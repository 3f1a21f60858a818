// Package acp holds an agent's progress reports, which cross the wire as Agent
// Client Protocol session updates.
package acp

import "encoding/json"

// Kind is an update's "sessionUpdate" field.
type Kind string

// The kinds that this package can take apart.
const (
	UserMessageChunk  Kind = "user_message_chunk"
	AgentMessageChunk Kind = "agent_message_chunk"
	AgentThoughtChunk Kind = "agent_thought_chunk"
	ToolCallBegun     Kind = "tool_call"
	ToolCallUpdated   Kind = "tool_call_update"
	UsageUpdated      Kind = "usage_update"
	Notice            Kind = "notice"
)

// An Update is one piece of an agent's progress. Its Kind says which fields count.
type Update struct {
	Kind Kind
	// Text is the next piece of a message or thought, or a whole notice.
	Text string
	// Key, on a user's message, is the same in every telling of it. It can be empty.
	Key string
	// Call is set for ToolCallBegun, and holds what changed for ToolCallUpdated.
	Call ToolCall
	// Usage is set for UsageUpdated.
	Usage Usage
	// Subagent is the ID of the tool call that started the agent that this is
	// about. It is empty for the main agent.
	Subagent string
	// Raw is the whole of an update of any other kind.
	Raw json.RawMessage
}

// Usage follows each request to a model.
type Usage struct {
	// Used and Size are the tokens in the context, and the most that it can hold.
	Used, Size int
	// Total is what the session has spent so far, with its subagents.
	Total Spend
	// Model names the one that was asked. It is no part of the protocol.
	Model string
}

// Spend is what requests to a model have cost.
type Spend struct {
	Steps int `json:"steps"`
	// InputTokens includes CachedTokens.
	InputTokens  int `json:"inputTokens"`
	CachedTokens int `json:"cachedTokens,omitempty"`
	OutputTokens int `json:"outputTokens"`
	// USD is zero if the model has no configured price.
	USD float64 `json:"usd,omitempty"`
	// Estimated says that the provider did not report some of the counts.
	Estimated bool `json:"estimated,omitempty"`
}

// Tokens is the sum of input and output.
func (s Spend) Tokens() int { return s.InputTokens + s.OutputTokens }

// Plus returns the sum of s and t.
func (s Spend) Plus(t Spend) Spend {
	return Spend{
		Steps:        s.Steps + t.Steps,
		InputTokens:  s.InputTokens + t.InputTokens,
		CachedTokens: s.CachedTokens + t.CachedTokens,
		OutputTokens: s.OutputTokens + t.OutputTokens,
		USD:          s.USD + t.USD,
		Estimated:    s.Estimated || t.Estimated,
	}
}

// A ToolCall is one use of a tool.
type ToolCall struct {
	// ID is unique to the call, and the same after a restart. A call that is
	// taken up again is begun again under its old ID.
	ID string
	// Name is the tool's.
	Name   string
	Title  string
	Kind   ToolKind
	Status Status
	// Input is the call's arguments, if they are valid JSON.
	Input json.RawMessage
	// Output is what the model was told.
	Output string
	// Diffs are what an outside agent says that the call changes.
	Diffs []Diff
}

// A Diff replaces one text of a file with another. Old is empty for a new file.
type Diff struct {
	Path string `json:"path"`
	Old  string `json:"oldText"`
	New  string `json:"newText"`
}

// ToolKind helps a client choose an icon.
type ToolKind string

// The kinds of the built-in tools.
const (
	Read    ToolKind = "read"
	Edit    ToolKind = "edit"
	Search  ToolKind = "search"
	Execute ToolKind = "execute"
	Think   ToolKind = "think"
	Fetch   ToolKind = "fetch"
	Other   ToolKind = "other"
)

// Status is how far a tool call has come.
type Status string

// A call is pending until it has been allowed and its turn has come.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Completed  Status = "completed"
	Failed     Status = "failed"
)

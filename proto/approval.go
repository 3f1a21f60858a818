package proto

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// AskKind is the sort of thing that a person is asked.
type AskKind string

// The kinds of request.
const (
	AskGate     AskKind = "gate"     // may this task start?
	AskTool     AskKind = "tool"     // may the agent make this call?
	AskQuestion AskKind = "question" // the agent wants an answer in words
)

// Ask is what a person is shown. All of its text is untrusted.
type Ask struct {
	Kind  AskKind `json:"kind"`
	Title string  `json:"title"`
	// Detail is the exact command, prompt, path or host.
	Detail     string          `json:"detail,omitempty"`
	Tool       string          `json:"tool,omitempty"`
	Capability string          `json:"capability,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Diff       string          `json:"diff,omitempty"`
	// Changes is what has changed on the way to a gate. An approval covers these commits, and no others.
	Changes []Review `json:"changes,omitempty"`
	// Env holds the variables that a gated task will get, with secrets by name only.
	Env []EnvVar `json:"env,omitempty"`
	// Choices are suggested answers to a question.
	Choices []string `json:"choices,omitempty"`
}

// Size returns about how many bytes of text an agent's request has.
func (a *Ask) Size() int {
	size := len(a.Title) + len(a.Detail) + len(a.Tool) + len(a.Arguments) + len(a.Diff)
	for _, choice := range a.Choices {
		size += len(choice) + 1
	}
	return size
}

// Option is a person's choice.
type Option string

// The options. AllowSession also covers the same call for the rest of the attempt. RequestChanges is for a gate.
const (
	AllowOnce      Option = "allow_once"
	AllowSession   Option = "allow_session"
	RejectOnce     Option = "reject_once"
	RequestChanges Option = "revise"
)

// Answer is the body of POST /api/permissions/{request_id}/resolve.
type Answer struct {
	Option Option `json:"option_id,omitempty" enum:"allow_once,allow_session,reject_once,revise" required:"true"`
	// Reason explains a rejection to the agent, or in the task's status.
	Reason string `json:"reason,omitempty" maxLength:"4096"`
	// Text answers a question, or says what to change.
	Text string `json:"text,omitempty" maxLength:"65536"`
	// Comments and Tasks go with [RequestChanges]. Tasks names the agents to tell, in place of the nearest.
	Comments []Comment `json:"comments,omitempty" maxItems:"1000"`
	Tasks    []string  `json:"tasks,omitempty" maxItems:"1000"`
}

// Comment is a remark on a file of a change.
type Comment struct {
	Path string `json:"path" minLength:"1" maxLength:"4096"`
	// Line is one of the changed file's. Without it, the remark is on the whole file.
	Line int    `json:"line,omitempty" minimum:"0"`
	Text string `json:"text" minLength:"1" maxLength:"65536"`
}

// String returns the remark after its place, as an agent is told it.
func (c Comment) String() string {
	if c.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", c.Path, c.Line, c.Text)
	}
	return c.Path + ": " + c.Text
}

// WithComments returns a message as an agent is told it: the text, and then each comment.
func WithComments(text string, comments []Comment) string {
	parts := []string{text}
	for _, c := range comments {
		parts = append(parts, c.String())
	}
	return strings.TrimLeft(strings.Join(parts, "\n\n"), "\n")
}

// ApprovalStatus is where an approval stands.
type ApprovalStatus string

// An approval is pending until the first of the others happens.
const (
	ApprovalPending   ApprovalStatus = "pending"
	ApprovalAllowed   ApprovalStatus = "allowed"
	ApprovalDenied    ApprovalStatus = "denied"
	ApprovalExpired   ApprovalStatus = "expired"
	ApprovalRevised   ApprovalStatus = "revised"   // changes were requested
	ApprovalCancelled ApprovalStatus = "cancelled" // its task ended first, or is to run again
)

// Resolution is how an approval ended.
type Resolution struct {
	RequestID RequestID      `json:"request_id"`
	Status    ApprovalStatus `json:"status"`
	Option    Option         `json:"option_id,omitempty"`
	Reason    string         `json:"reason,omitempty"`
	Text      string         `json:"text,omitempty"`
	Comments  []Comment      `json:"comments,omitempty"`
	Tasks     []string       `json:"tasks,omitempty"`
	// By is absent if nobody answered.
	By Actor `json:"by,omitzero"`
}

// Approval is a request for a person's answer, and that answer once it is given.
type Approval struct {
	Resolution
	Ask
	RunID       RunID     `json:"run_id"`
	Workflow    string    `json:"workflow"`
	RunTitle    string    `json:"run_title,omitempty"`
	TaskID      string    `json:"task_id"`
	Attempt     int       `json:"attempt,omitempty"`
	DeviceID    DeviceID  `json:"device_id,omitempty"`
	DeviceName  string    `json:"device_name,omitempty"`
	RequestedAt time.Time `json:"requested_at"`
	ExpiresAt   time.Time `json:"expires_at"`
	ResolvedAt  time.Time `json:"resolved_at,omitzero"`
}

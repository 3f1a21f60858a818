package session

import (
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/proto/acp"
)

// version is that of the log's format.
const version = 1

// A Record is one line of a session's log, and a checkpoint. Besides Time and
// Spend, it has at most one field set.
type Record struct {
	Time time.Time `json:"time"`

	// Header is the first record.
	Header *Header `json:"session,omitempty"`
	// Attempt says that a crew task's attempt of that number takes the session over. Spending and grants start afresh.
	Attempt int `json:"attempt,omitempty"`
	// Goal begins a goal, and supersedes one that is unfinished.
	Goal *Prompt `json:"goal,omitempty"`
	// Status changes the newest goal's status.
	Status *Change `json:"status,omitempty"`
	// Steer holds a user's message until Deliver adds all that are held to the conversation. They open a goal that has completed again.
	Steer   *Prompt `json:"steer,omitempty"`
	Deliver bool    `json:"deliver,omitempty"`
	// Reply is the model's message. One with calls opens a round.
	Reply *Reply `json:"reply,omitempty"`
	// Started is the index of a call of the open round that is about to have an effect.
	Started *int `json:"started,omitempty"`
	// Result ends a call of the open round.
	Result     *Result            `json:"result,omitempty"`
	Grants     []permission.Grant `json:"grants,omitempty"`
	Compaction *Compaction        `json:"compaction,omitempty"`
	// DropReasoning takes the model's reasoning so far out of the context.
	DropReasoning bool `json:"dropReasoning,omitempty"`

	// Spend is added to the session's total.
	Spend acp.Spend `json:"spend,omitzero"`
}

// Header says what a session is.
type Header struct {
	Version int `json:"version"`
	// Dir is the folder that the session was begun in, if it is the user's own.
	Dir string `json:"dir,omitempty"`
	// Parent is the session whose subagent this is.
	Parent string `json:"parent,omitempty"`
}

// A Prompt is something that the user says.
type Prompt struct {
	// Key, if not empty, makes it harmless to give the same prompt twice.
	Key  string `json:"key,omitempty"`
	Text string `json:"text"`
	// Brief is what the model is told along with it, such as skills that suit it.
	Brief  string        `json:"brief,omitempty"`
	Images []model.Image `json:"images,omitempty"`
}

// Change is a goal's new status.
type Change struct {
	To     Status `json:"to"`
	Reason string `json:"reason,omitempty"`
}

// Reply is a message from the model.
type Reply struct {
	Message model.Message `json:"message"`
	// Cut says that it stopped at the token limit.
	Cut bool `json:"cut,omitempty"`
	// Correction, if set, says that the reply is no answer, and is what the model is told of it.
	Correction string `json:"correction,omitempty"`
	// Scale is the request's real size in tokens over its estimate, or 0 if not known.
	Scale float64 `json:"scale,omitempty"`
}

// Result is what came of a call.
type Result struct {
	Call   int           `json:"call"`
	Text   string        `json:"text"`
	Images []model.Image `json:"images,omitempty"`
	Failed bool          `json:"failed,omitempty"`
}

// Compaction puts a summary in the place of the oldest messages of the context.
type Compaction struct {
	Messages int    `json:"messages"`
	Summary  string `json:"summary"`
}

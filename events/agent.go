package events

import (
	"encoding/json"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// AgentUpdate is an ACP session update.
type AgentUpdate struct{ json.RawMessage }

// AgentUsage is what an attempt's agent has spent so far.
type AgentUsage struct{ proto.Spent }

// AgentSteered is a message that an agent reads in its current attempt, or in the one that it waits for.
type AgentSteered struct{ Message }

// Message is something that an agent is told.
type Message struct {
	Text string `json:"text"`
	// By is absent if no person wrote it.
	By proto.Actor `json:"by,omitzero"`
	// Sender is the gate or the task that sends work back, if one does.
	Sender string `json:"sender,omitempty"`
	// Key is a reply's idempotency key.
	Key string `json:"key,omitempty"`
}

// PermissionRequested says that a task waits for a person.
type PermissionRequested struct {
	RequestID proto.RequestID `json:"request_id"`
	// Key is what the asker knows the request by.
	Key       string    `json:"key"`
	Ask       proto.Ask `json:"ask"`
	ExpiresAt time.Time `json:"expires_at"`
}

// PermissionResolved says that an approval is no longer pending.
type PermissionResolved struct {
	proto.Resolution
	// Key is the idempotency key of a reply that has answered a question.
	Key string `json:"key,omitempty"`
}

func (AgentUpdate) Kind() Kind         { return "agent.update" }
func (AgentUsage) Kind() Kind          { return "agent.usage" }
func (AgentSteered) Kind() Kind        { return "agent.steered" }
func (PermissionRequested) Kind() Kind { return "permission.requested" }
func (PermissionResolved) Kind() Kind  { return "permission.resolved" }

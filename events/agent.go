package events

import (
	"encoding/json"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// AgentUpdate is an ACP session update.
type AgentUpdate struct{ json.RawMessage }

// AgentUsage is what an attempt's agent has spent so far.
type AgentUsage struct{ proto.Usage }

// AgentSteered is something that a person told a running agent.
type AgentSteered struct {
	Text string      `json:"text"`
	By   proto.Actor `json:"by"`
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
type PermissionResolved struct{ proto.Resolution }

func (AgentUpdate) Kind() Kind         { return "agent.update" }
func (AgentUsage) Kind() Kind          { return "agent.usage" }
func (AgentSteered) Kind() Kind        { return "agent.steered" }
func (PermissionRequested) Kind() Kind { return "permission.requested" }
func (PermissionResolved) Kind() Kind  { return "permission.resolved" }

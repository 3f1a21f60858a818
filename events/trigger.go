package events

import (
	"time"

	"github.com/axcrew/axcrew/proto"
)

// TriggerLoggedIn records a Trigger's secrets. They are good only while it is for the same project.
type TriggerLoggedIn struct {
	Trigger proto.Ref          `json:"trigger"`
	Project proto.Project      `json:"project"`
	Login   proto.TriggerLogin `json:"login"`
	Webhook proto.Webhook      `json:"webhook"`
}

// TriggerConnected says that a Trigger has been given a token.
type TriggerConnected struct {
	Trigger proto.Ref   `json:"trigger"`
	By      proto.Actor `json:"by"`
}

// TriggerMoved is what a Trigger has seen of its forge.
type TriggerMoved struct {
	Trigger proto.Ref `json:"trigger"`
	Sight   Sight     `json:"sight"`
	// Deliveries has its latest, newest first.
	Deliveries []proto.Delivery `json:"deliveries,omitempty"`
	// Error is why its last look failed.
	Error string `json:"error,omitempty"`
}

// Sight is a forge as it was last seen. Whatever differs at the next look is an event. A nil map has not been looked at.
type Sight struct {
	// Turn is new for each sight that differs from the last. It tells a head's move from the same move made again.
	Turn     string                    `json:"turn"`
	Branches map[string]proto.CommitID `json:"branches"`
	// Pulls has the heads of those that are open.
	Pulls map[int]proto.CommitID `json:"pulls"`
	// Since is on the forge's clock. Remarks from before it have been dealt with, and so have those in Remarks.
	Since   time.Time            `json:"since"`
	Remarks map[string]time.Time `json:"remarks"`
	// Own has the crew's latest pushes, as BRANCH COMMIT, up to the event Seq.
	Own []string `json:"own,omitempty"`
	Seq uint64   `json:"seq"`
}

// TriggerReported is how far a Trigger has come in telling its forge of runs, and why its latest try failed.
type TriggerReported struct {
	Trigger proto.Ref `json:"trigger"`
	Seq     uint64    `json:"seq"`
	Error   string    `json:"error,omitempty"`
}

// TriggerDelivered says that an event on a forge started a run or reached one, or why it did not.
type TriggerDelivered struct {
	Trigger  proto.Ref      `json:"trigger"`
	Delivery proto.Delivery `json:"delivery"`
}

// Key implements [Mark].
func (m TriggerMoved) Key() string { return "trigger/" + m.Trigger.Atespace + "/" + m.Trigger.Name }

// Key implements [Mark].
func (m TriggerReported) Key() string { return "report/" + m.Trigger.Atespace + "/" + m.Trigger.Name }

func (TriggerLoggedIn) Kind() Kind  { return "private.trigger_logged_in" }
func (TriggerConnected) Kind() Kind { return "trigger.connected" }
func (TriggerMoved) Kind() Kind     { return "private.trigger_moved" }
func (TriggerReported) Kind() Kind  { return "private.trigger_reported" }
func (TriggerDelivered) Kind() Kind { return "trigger.delivered" }

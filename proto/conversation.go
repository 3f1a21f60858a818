package proto

// AttemptConversationPath is where a device reads what its task's agent has said and done in earlier attempts.
const AttemptConversationPath = "/api/attempt/conversation"

// MaxMessageBytes keeps a message that is put together for an agent within what one order carries.
const MaxMessageBytes = 64 << 10

// Reply is the body of POST /api/runs/{id}/reply.
type Reply struct {
	// Task can be left out if the run has one agent.
	Task string `json:"task,omitempty"`
	Text string `json:"text" maxLength:"65536"`
	// Comments are on what it has changed. With any, Text can be empty.
	Comments []Comment `json:"comments,omitempty" maxItems:"1000"`
}

// Replied says what became of a [Reply].
type Replied struct {
	Run    RunSummary `json:"run"`
	Task   string     `json:"task"`
	Effect Effect     `json:"effect" enum:"steered,answered,revised"`
}

// Effect is how a reply reaches its agent.
type Effect string

// The effects.
const (
	Steered  Effect = "steered"  // the agent reads it before its next step
	Answered Effect = "answered" // it answers the agent's question
	Revised  Effect = "revised"  // the agent had finished, and gets a new attempt
)

// Messages places an attempt's [Order.Steering] among all that its agent has been told.
type Messages struct {
	// Before counts the messages of earlier attempts that are not sent again.
	// Any other may have been read before, and must not be read twice.
	Before int `json:"before,omitempty"`
	// Waiting counts those that the agent must have before it starts.
	Waiting int `json:"waiting,omitempty"`
}

// Continuation is what an agent needs in order to go on where an earlier attempt left off.
type Continuation struct {
	// First is the attempt that began the conversation. Session is the one whose
	// session has all of it on this device, or else the new attempt itself.
	First   int `json:"first"`
	Session int `json:"session"`
	// Heads is its own last work, followed by what its needs have that that lacks.
	// A repository in which it has done nothing is left out.
	Heads Heads `json:"heads,omitempty"`
	// Proposed has, by repository, the branch of the pull request that its work has gone into. People may have pushed there since.
	Proposed map[string]string `json:"proposed,omitempty"`
	// Files is the last attempt to have left artifacts, if any has.
	Files int `json:"files,omitempty"`
	// Stopped is why the last attempt did not complete, if it did not.
	Stopped string `json:"stopped,omitempty"`
	// Lost says that some of the last attempt's changes are not in Heads.
	Lost bool `json:"lost,omitempty"`
	// Overtaken says that its needs have run again since it last completed.
	Overtaken bool `json:"overtaken,omitempty"`
}

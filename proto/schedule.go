package proto

import "time"

// Overlap says what a Schedule does when it is due and its last run has not ended.
type Overlap string

// The rules.
const (
	OverlapSkip    Overlap = "skip"
	OverlapAllow   Overlap = "allow"
	OverlapReplace Overlap = "replace" // cancel that run, and start at once
)

// CatchUp says what a Schedule does about the times that passed while the gateway was down or asleep.
type CatchUp string

// The rules.
const (
	CatchUpOnce CatchUp = "once" // one run stands for them all
	CatchUpSkip CatchUp = "skip"
)

// ScheduleSpec is a Schedule that has been checked, with its defaults filled in.
type ScheduleSpec struct {
	Cron     string            `json:"cron"`
	TimeZone string            `json:"timeZone"`
	Workflow string            `json:"workflow"`
	Params   map[string]string `json:"params,omitempty"`
	Overlap  Overlap           `json:"overlap"`
	CatchUp  CatchUp           `json:"catchUp"`
}

// Firing is one time that a Schedule was due, or was run by hand.
type Firing struct {
	Due time.Time `json:"due"`
	// By is absent unless it was run by hand.
	By Actor `json:"by,omitzero"`
	// Run is absent if none started, and Reason then says why.
	Run    RunID  `json:"run_id,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Status is the run's. Only a Schedule's status has it, and only while the run is kept.
	Status RunStatus `json:"status,omitempty"`
}

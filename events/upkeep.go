package events

import "github.com/axcrew/axcrew/proto"

// GatewayRestored says that the gateway was restored from a backup, and has
// lost what happened after that was taken. Its seq is above any used before.
type GatewayRestored struct {
	// LastSeq is that of the backup's last event.
	LastSeq uint64 `json:"last_seq"`
}

// RunRestored says that a run was unfinished in the backup that the gateway was restored from.
type RunRestored struct{}

// RunArchived takes the place of a run's log, once retention has deleted that.
type RunArchived struct {
	Run proto.Run `json:"run"`
}

// HorizonMoved records a deletion before it is carried out, so that one which is interrupted can be finished.
type HorizonMoved struct {
	// Seq is the highest of any event that retention has ever deleted. A person's deletion leaves it as it is.
	Seq uint64 `json:"seq"`
	// Archived runs lose their logs, and Deleted ones everything.
	Archived []proto.RunID `json:"archived,omitempty"`
	Deleted  []proto.RunID `json:"deleted,omitempty"`
}

// CrewCompacted stands for all earlier events about devices, tokens, settings and saved resources.
type CrewCompacted struct {
	// Events are those that still have an effect, in their order.
	Events []Event `json:"events"`
	// Versions has how often each applied Task has been saved, which Events no longer tell.
	Versions []TaskVersion `json:"versions,omitempty"`
}

// TaskVersion is how often an applied Task has been saved.
type TaskVersion struct {
	Task  proto.Ref `json:"task"`
	Saves int       `json:"saves"`
}

// StillLeading is written by a scheduler that must be sure that no other has
// taken over. It also fences out any that has not seen it.
type StillLeading struct{}

func (GatewayRestored) Kind() Kind { return "gateway.restored" }
func (RunRestored) Kind() Kind     { return "run.restored" }
func (RunArchived) Kind() Kind     { return "private.run_archived" }
func (HorizonMoved) Kind() Kind    { return "private.horizon_moved" }
func (CrewCompacted) Kind() Kind   { return "private.crew_compacted" }
func (StillLeading) Kind() Kind    { return "private.still_leading" }

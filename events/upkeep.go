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
	// Seq is the highest of any event that has ever been deleted.
	Seq uint64 `json:"seq"`
	// Archived runs lose their logs, and Deleted ones everything.
	Archived []proto.RunID `json:"archived,omitempty"`
	Deleted  []proto.RunID `json:"deleted,omitempty"`
}

// StillLeading is written by a scheduler that must be sure that no other has
// taken over. It also fences out any that has not seen it.
type StillLeading struct{}

func (GatewayRestored) Kind() Kind { return "gateway.restored" }
func (RunRestored) Kind() Kind     { return "run.restored" }
func (RunArchived) Kind() Kind     { return "private.run_archived" }
func (HorizonMoved) Kind() Kind    { return "private.horizon_moved" }
func (StillLeading) Kind() Kind    { return "private.still_leading" }

package scheduler

import (
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// logSizes counts the bytes of each run that this scheduler has written from its start. Retention has to read any other to learn its size.
type logSizes map[eventlog.Subject]int64

func (sizes logSizes) add(c eventlog.Commit) {
	run := c.Subject.PartOf()
	if bytes, counted := sizes[run]; counted {
		sizes[run] = bytes + int64(c.Stored)
	}
}

// end gives the index the size of a run that has ended at seq.
func (sizes logSizes) end(id proto.RunID, seq uint64, change *readmodel.Change) {
	bytes, counted := sizes[eventlog.OfRun(id)]
	if !counted {
		return
	}
	delete(sizes, eventlog.OfRun(id))
	if change.LogSizes == nil {
		change.LogSizes = map[proto.RunID]readmodel.LogSize{}
	}
	change.LogSizes[id] = readmodel.LogSize{Seq: seq, Bytes: bytes}
}

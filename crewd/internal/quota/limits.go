// Package quota shares a gateway's room among its tokens. It decides which
// uploads fit, and what gives way when history is too large. It stores nothing.
package quota

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/axcrew/axcrew/proto"
)

// Class is a kind of stored bytes.
type Class int

// The classes.
const (
	// Work is commits, diffs and the records of them. Size never evicts it.
	Work Class = iota
	Artifacts
	// Source is what was sent with --repo.
	Source
	// Log is a run's events.
	Log
)

func (c Class) String() string { return [...]string{"commits", "artifacts", "repository", "log"}[c] }

// Usage is bytes by class.
type Usage [Log + 1]int64

// Total adds up the classes.
func (u Usage) Total() int64 { return u[Work] + u[Artifacts] + u[Source] + u[Log] }

// Each kind of write leaves part of the disk to those that are worth more. The last of it is for the logs of runs under way.
const (
	// MinFreeForRuns is the free disk below which no run starts.
	MinFreeForRuns = 64 << 20
	minFreeForWork = 32 << 20
	minFreeForRest = 96 << 20
	// A record of up to this size may use the last of the room, as the logs do.
	smallRecord = 64 << 10
	// A token leaves the others one byte for every ratio that it holds, so it takes at most 7/8 of the room.
	ratio = 7
)

// demand is what would be held once an upload is stored, with all that are under way.
type demand struct {
	class Class
	// owner is the upload's run, holder its token, and all the whole gateway.
	owner, holder, all Usage
	free               int64
}

func (d demand) check(keepBytes int64) error {
	reserve := minFreeForRest + d.holder.Total()/ratio
	if held := d.holder[Work]; d.class == Work { // a token that holds much does not keep new runs from starting
		reserve = min(minFreeForWork+held, MinFreeForRuns) + held/ratio
	}
	switch runLimit := Budget(keepBytes, d.all[Work]) / (ratio + 1) * ratio; {
	case d.free < reserve:
		return refusal("%s of its disk must stay free for other work, and it is short of that by at least %s", size(reserve), size(reserve-d.free)).
			WithHint("Free some space there, or delete runs with `axcrew delete run RUN`.")
	case d.class == Work && d.holder[Work] > keepBytes-d.all[Work]:
		return refusal("this token's commits would take at least %s, more than half of what others leave of its --keep-size of %s", size(d.holder[Work]), size(keepBytes)).
			WithHint("Pull and delete runs with `axcrew delete run RUN`, or raise --keep-size.")
	case d.class == Artifacts && d.owner[Artifacts] > runLimit:
		return refusal("this run's artifacts would take at least %s, and its --keep-size of %s leaves one run %s", size(d.owner[Artifacts]), size(keepBytes), size(runLimit)).
			WithHint("Keep smaller artifacts, or raise --keep-size.")
	}
	return nil
}

// Budget returns how much of keepBytes is for all that size can evict. It is never so
// little that logs go as soon as they are written, which would make no room for commits.
func Budget(keepBytes, workBytes int64) int64 { return max(keepBytes-workBytes, keepBytes/4) }

// refusal is final: a sender does not try again.
func refusal(format string, args ...any) *proto.Error {
	return proto.Errorf(proto.CodeTooLarge, "the gateway has no room for this upload: %s", fmt.Sprintf(format, args...))
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

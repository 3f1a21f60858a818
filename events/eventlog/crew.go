package eventlog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/axcrew/axcrew/events"
)

// ErrCrewChanged says that a read must be done again.
var ErrCrewChanged = errors.New("the crew's records changed while they were being read")

// CrewEvents returns the crew's events up to a position: those of the latest snapshot, that snapshot, and those after it.
func (l *Log) CrewEvents(ctx context.Context, upTo Position) (all []events.Event, err error) {
	after, err := l.End(ctx, Snapshot)
	if err != nil {
		return nil, err
	}
	var snapshot Commit // the last may have been left unfinished
	for snapshot, err = range l.Commits(ctx, Snapshot, 0, min(after, upTo)) {
		if err != nil {
			return nil, err
		}
	}
	snapshots, err := snapshot.Events()
	if err != nil {
		return nil, err
	}
	if n := len(snapshots); n > 0 { // a restore from a backup can join several in one commit
		all = slices.Concat(snapshots[n-1].Payload.(events.CrewCompacted).Events, snapshots[n-1:])
	}
	for e, err := range decode(split(l.Commits(ctx, Crew, snapshot.Position, upTo)), every) {
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	// A follower reads while the leader deletes, but nothing is deleted without a later snapshot.
	if latest, err := l.End(ctx, Snapshot); err != nil || latest > upTo {
		return nil, cmp.Or(err, ErrCrewChanged)
	}
	return all, nil
}

package eventlog

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/proto"
)

// Size returns how many bytes the log holds.
func (l *Log) Size(ctx context.Context) (uint64, error) {
	stream, err := l.js.Stream(ctx, StreamName) // Info would replace what Open has set
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.Bytes, nil
}

// Purge deletes a subject's messages, apart from the last few. The log's very
// last message holds its head, so the caller must have written one that stays.
func (l *Log) Purge(ctx context.Context, subject Subject, keep uint64) error {
	if found, err := l.Has(ctx, subject); err != nil || !found {
		return err // a purge costs a flush even if there is nothing to delete
	}
	return l.stream.Purge(ctx, jetstream.WithPurgeSubject(string(subject)), jetstream.WithPurgeKeep(keep))
}

// PurgeMarks deletes the marks that later ones have replaced, once a key has many.
func (l *Log) PurgeMarks(ctx context.Context) error {
	const many = 64
	stream, err := l.js.Stream(ctx, StreamName)
	if err != nil {
		return err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(string(Marks)))
	if err != nil {
		return err
	}
	for subject, count := range info.State.Subjects {
		if count >= many && err == nil {
			err = l.Purge(ctx, Subject(subject), 1)
		}
	}
	return err
}

// PurgeRuns deletes the events of runs. They are usually the oldest, and a purge
// costs a flush, so all that lies before the first commit of any other run goes in one.
func (l *Log) PurgeRuns(ctx context.Context, ids []proto.RunID) error {
	head, err := l.Head(ctx)
	if err != nil || len(ids) == 0 {
		return err
	}
	doomed, through := map[Subject]bool{}, Position(0)
	for _, id := range ids {
		doomed[OfRun(id)] = true
	}
	for c, err := range l.Commits(ctx, OfRun("*"), 0, head.Position) {
		if err != nil {
			return err
		}
		if !doomed[c.Subject] {
			break
		}
		through = c.Position
	}
	if err := l.purgeThrough(ctx, OfRun("*"), through); err != nil {
		return err
	}
	for _, id := range ids {
		if err := l.Purge(ctx, OfRun(id), 0); err != nil {
			return err
		}
	}
	return nil
}

// PurgePresence deletes the comings and goings of devices before an event.
func (l *Log) PurgePresence(ctx context.Context, seq uint64) error {
	head, err := l.Head(ctx)
	if err != nil {
		return err
	}
	at, err := l.Locate(ctx, seq, head)
	if err != nil {
		return err
	}
	return l.purgeThrough(ctx, Presence, min(at, max(head.Position, 1)-1))
}

func (l *Log) purgeThrough(ctx context.Context, subject Subject, last Position) error {
	if last == 0 {
		return nil
	}
	return l.stream.Purge(ctx, jetstream.WithPurgeSubject(string(subject)), jetstream.WithPurgeSequence(uint64(last+1)))
}

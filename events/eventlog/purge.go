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

// SizeOfRun returns how many of them are a run's events and output, up to a position. It reads them all.
func (l *Log) SizeOfRun(ctx context.Context, id proto.RunID, upTo Position) (bytes int64, _ error) {
	for commit, err := range l.Merged(ctx, WholeRun(id), 0, upTo) {
		if err != nil {
			return 0, err
		}
		bytes += int64(commit.Stored)
	}
	return bytes, nil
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
	counts, err := l.count(ctx, Marks)
	for subject, count := range counts {
		if count >= many && err == nil {
			err = l.Purge(ctx, Subject(subject), 1)
		}
	}
	return err
}

// Runs returns those that have events or an archive.
func (l *Log) Runs(ctx context.Context) (map[proto.RunID]bool, error) {
	runs := map[proto.RunID]bool{}
	for _, filter := range []Subject{OfRun("*"), OfArchive("*")} {
		counts, err := l.count(ctx, filter)
		if err != nil {
			return nil, err
		}
		for subject := range counts {
			id, _ := Subject(subject).Run()
			runs[id] = true
		}
	}
	return runs, nil
}

// count returns how many messages each matching subject has.
func (l *Log) count(ctx context.Context, filter Subject) (map[string]uint64, error) {
	stream, err := l.js.Stream(ctx, StreamName)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(string(filter)))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}

// PurgeRuns deletes the events of runs. They are usually the oldest, and a purge
// costs a flush, so all that lies before the first commit of any other run goes in one.
// last has the seq of each one's last event, where that is known, which spares a search for the rest of it.
func (l *Log) PurgeRuns(ctx context.Context, ids []proto.RunID, last map[proto.RunID]uint64) error {
	head, err := l.Head(ctx)
	if err != nil || len(ids) == 0 {
		return err
	}
	doomed, through := map[Subject]bool{}, Head{}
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
		through = c.Head
	}
	for _, subject := range WholeRun("*") {
		if err := l.PurgeThrough(ctx, subject, through.Position); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if seq, known := last[id]; known && seq <= through.Seq {
			continue
		}
		for _, subject := range WholeRun(id) {
			if err := l.Purge(ctx, subject, 0); err != nil {
				return err
			}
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
	return l.PurgeThrough(ctx, Presence, min(at, max(head.Position, 1)-1))
}

// PurgeThrough deletes a subject's messages up to a position.
func (l *Log) PurgeThrough(ctx context.Context, subject Subject, last Position) error {
	if last == 0 {
		return nil
	}
	return l.stream.Purge(ctx, jetstream.WithPurgeSubject(string(subject)), jetstream.WithPurgeSequence(uint64(last+1)))
}

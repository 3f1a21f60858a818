package eventlog

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"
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

// PurgePresence deletes the comings and goings of devices before an event.
func (l *Log) PurgePresence(ctx context.Context, seq uint64) error {
	head, err := l.Head(ctx)
	if err != nil {
		return err
	}
	at, err := l.Locate(ctx, seq, head)
	if err != nil || at < 2 { // JetStream takes 0 and 1 to mean everything
		return err
	}
	return l.stream.Purge(ctx, jetstream.WithPurgeSubject(string(Presence)), jetstream.WithPurgeSequence(uint64(at)))
}

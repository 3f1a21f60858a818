// Package eventlog keeps a gateway's events in a JetStream stream.
package eventlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/events"
)

const (
	// StreamName is the stream's.
	StreamName = "LOG"
	// patience bounds an exchange with JetStream whose context does not.
	patience = 10 * time.Second

	formatKey = "axcrew.format"
	format    = 1

	// A commit larger than partBytes is written as several messages in a row.
	// Readers pass over a series that was never finished.
	partBytes = 768 << 10

	// headerSeq holds the last event's seq as of this message.
	headerSeq = "Crew-Seq"
	// headerPart and headerLast place a message in its commit, counting from 0.
	headerPart = "Crew-Part"
	headerLast = "Crew-Last"
)

// Log is the record of all events. Any number of goroutines may read it.
type Log struct {
	conn       *nats.Conn
	js         jetstream.JetStream
	stream     jetstream.Stream
	replicated bool
}

// Open opens the log. The server must be set to flush every write.
func Open(ctx context.Context, conn *nats.Conn) (*Log, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(patience))
	if err != nil {
		return nil, err
	}
	stream, err := js.Stream(ctx, StreamName)
	if err != nil {
		return nil, fmt.Errorf("open the log: %w", err)
	}
	info := stream.CachedInfo()
	if found := info.Config.Metadata[formatKey]; found != strconv.Itoa(format) {
		return nil, fmt.Errorf("the log has format %s, and this axcrew reads format %d: upgrade axcrew", found, format)
	}
	// A direct read may be answered by a replica that lags. This makes nats.go ask the leader.
	info.Config.AllowDirect = false
	return &Log{conn: conn, js: js, stream: stream, replicated: info.Cluster != nil && info.Cluster.Name != ""}, nil
}

// Stream describes the stream that must exist before the log is opened.
func Stream() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: StreamName, Subjects: []string{string(All)}, Storage: jetstream.FileStorage, AllowDirect: true,
		Metadata: map[string]string{formatKey: strconv.Itoa(format)},
	}
}

// Head asks where the log ends.
func (l *Log) Head(ctx context.Context) (Head, error) {
	last, err := l.stream.GetLastMsgForSubject(ctx, string(All))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Head{}, nil
	}
	if err != nil {
		return Head{}, fmt.Errorf("find the end of the log: %w", err)
	}
	return Head{Position(last.Sequence), number(last.Header, headerSeq)}, nil
}

// Has reports whether anything has been written to a subject.
func (l *Log) Has(ctx context.Context, subject Subject) (bool, error) {
	_, err := l.stream.GetLastMsgForSubject(ctx, string(subject))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Append numbers the events and writes them, as one commit for each subject,
// and returns once they are on disk. It fails if the log no longer ends at
// head, which fences out a writer that has been replaced. After an error, any
// number of the commits may have been written: read the log to find out.
func (l *Log) Append(ctx context.Context, head Head, batch []events.Event) ([]Commit, error) {
	subjects, groups := group(batch)
	commits := make([]Commit, len(subjects))
	for i, subject := range subjects {
		c := Commit{Head: head, Subject: subject}
		for _, e := range groups[subject] {
			if !e.Kind().Private() {
				c.Seq++
				e.Seq = c.Seq
			}
			var err error
			if c.Data, err = appendRecord(c.Data, e); err != nil {
				return nil, fmt.Errorf("encode %s: %w", e.Kind(), err)
			}
		}
		if err := l.write(ctx, head, &c); err != nil {
			return nil, fmt.Errorf("write to the log: %w", err)
		}
		commits[i], head = c, c.Head
	}
	return commits, nil
}

// Copy appends a commit of another log as it is, and returns the new head.
func (l *Log) Copy(ctx context.Context, head Head, c Commit) (Head, error) {
	c.Position = head.Position
	err := l.write(ctx, head, &c)
	return c.Head, err
}

// group sorts events by subject, keeping their order within each. The crew's
// subject comes last, so that a device is never on record as revoked or as
// having a new journal while the runs still think that it holds their tasks.
// Marks come before it, and after the runs that they may name.
func group(batch []events.Event) ([]Subject, map[Subject][]events.Event) {
	var subjects []Subject
	groups := map[Subject][]events.Event{}
	for _, e := range batch {
		subject := subjectOf(e)
		if groups[subject] == nil {
			subjects = append(subjects, subject)
		}
		groups[subject] = append(groups[subject], e)
	}
	slices.SortStableFunc(subjects, func(a, b Subject) int { return a.turn() - b.turn() })
	return subjects, groups
}

// write publishes a commit after head, and sets its position.
func (l *Log) write(ctx context.Context, head Head, c *Commit) error {
	parts := slices.Collect(slices.Chunk(c.Data, partBytes))
	for i, part := range parts {
		seq := head.Seq
		if i == len(parts)-1 {
			seq = c.Seq
		}
		msg := &nats.Msg{Subject: string(c.Subject), Data: part, Header: nats.Header{headerSeq: {strconv.FormatUint(seq, 10)}}}
		if len(parts) > 1 {
			msg.Header.Set(headerPart, strconv.Itoa(i))
			msg.Header.Set(headerLast, strconv.Itoa(len(parts)-1))
		}
		ack, err := l.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequence(uint64(c.Position)))
		if err != nil {
			return err
		}
		c.Position = Position(ack.Sequence)
	}
	return nil
}

// number returns a header's value, or 0 if it has none.
func number(header nats.Header, name string) uint64 {
	n, _ := strconv.ParseUint(header.Get(name), 10, 64)
	return n
}

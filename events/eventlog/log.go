// Package eventlog keeps a gateway's events in a JetStream stream.
package eventlog

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/events/streamread"
)

const (
	// StreamName is the stream's.
	StreamName = "LOG"
	// requestTimeout bounds an exchange with JetStream whose context does not.
	requestTimeout = 10 * time.Second

	// duplicateWindow is the least that JetStream allows. The log has no use for one, and all that lies within it is read at each start.
	duplicateWindow = 100 * time.Millisecond

	// A commit larger than partBytes is written as several messages in a row.
	// Readers pass over a series that was never finished.
	partBytes = 768 << 10

	// headerSeq holds the last event's seq as of this message.
	headerSeq = "Crew-Seq"
	// headerPart and headerLast place a message in its commit, counting from 0.
	headerPart = "Crew-Part"
	headerLast = "Crew-Last"
	// headerOutput holds [Commit.OutputBytes].
	headerOutput = "Crew-Output"
)

// Log is the record of all events. Any number of goroutines may read it.
type Log struct {
	conn       *nats.Conn
	js         jetstream.JetStream
	stream     jetstream.Stream
	leader     streamread.Reader
	replicated bool
}

// Open opens the log. The server must be set to flush every write.
func Open(ctx context.Context, conn *nats.Conn) (*Log, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	stream, err := js.Stream(ctx, StreamName)
	if err != nil {
		return nil, fmt.Errorf("open the log: %w", err)
	}
	info := stream.CachedInfo()
	if err := checkFormat(info.Config.Metadata[formatKey]); err != nil {
		return nil, err
	}
	// A direct read may be answered by a replica that lags. This makes nats.go ask the leader.
	info.Config.AllowDirect = false
	return &Log{conn: conn, js: js, stream: stream, leader: streamread.New(js, stream), replicated: info.Cluster != nil && info.Cluster.Name != ""}, nil
}

// Stream describes the stream that must exist before the log is opened.
func Stream() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: StreamName, Subjects: []string{string(All)}, Storage: jetstream.FileStorage,
		AllowDirect: true, AllowAtomicPublish: true, Duplicates: duplicateWindow,
		Metadata: map[string]string{formatKey: format},
	}
}

// Head asks where the log ends.
func (l *Log) Head(ctx context.Context) (Head, error) {
	last, err := l.last(ctx, All)
	if err != nil {
		return Head{}, fmt.Errorf("find the end of the log: %w", err)
	}
	return Head{Position(last.Sequence), number(last.Header, headerSeq)}, nil
}

// End returns the position of a subject's last message, or 0 if it has none.
func (l *Log) End(ctx context.Context, subject Subject) (Position, error) {
	last, err := l.last(ctx, subject)
	return Position(last.Sequence), err
}

// last returns a subject's last message, or the zero value if it has none.
func (l *Log) last(ctx context.Context, subject Subject) (none jetstream.RawStreamMsg, _ error) {
	msg, err := l.leader.Last(ctx, string(subject))
	if msg == nil {
		return none, err
	}
	return *msg, nil
}

// Has reports whether anything has been written to a subject.
func (l *Log) Has(ctx context.Context, subject Subject) (bool, error) {
	end, err := l.End(ctx, subject)
	return end > 0, err
}

// number returns a header's value, or 0 if it has none.
func number(header nats.Header, name string) uint64 {
	n, _ := strconv.ParseUint(header.Get(name), 10, 64)
	return n
}

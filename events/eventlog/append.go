package eventlog

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/events"
)

const (
	// An atomic batch is flushed once, but takes as long as minBatch messages that are flushed one by one.
	minBatch = 12
	// maxBatch is JetStream's limit. maxBatchBytes bounds what is sent to it without waiting.
	maxBatch      = 1000
	maxBatchBytes = 8 << 20

	// usualRecord is about how many bytes a task's events have each.
	usualRecord = 256
)

// draft is the events of one commit, not yet numbered.
type draft struct {
	subject Subject
	events  []events.Event
}

// size returns about how many bytes the commit will have.
func (d draft) size() (size int) {
	for _, e := range d.events {
		output, _ := outputSize(e)
		size += usualRecord + output + output/64 // a large piece of output has room for a longer line
	}
	return size
}

// Append numbers the events and writes them, as one commit for each subject,
// and returns once they are on disk. It fails if the log no longer ends at
// head, which fences out a writer that has been replaced. After an error, any
// number of the commits may have been written: read the log to find out.
func (l *Log) Append(ctx context.Context, head Head, batch []events.Event) ([]Commit, error) {
	return l.AppendCounting(ctx, head, batch, unknown)
}

// AppendCounting is [Log.Append] for a writer that knows how many bytes of output each attempt has sent.
func (l *Log) AppendCounting(ctx context.Context, head Head, batch []events.Event, sent Counter) ([]Commit, error) {
	drafts := group(batch, sent)
	commits := make([]Commit, len(drafts))
	seq := head.Seq
	for i, d := range drafts {
		data := make([]byte, 0, d.size())
		for _, e := range d.events {
			if !e.Kind().Private() {
				seq++
				e.Seq = seq
			}
			var err error
			data, err = appendRecord(data, e)
			if err != nil {
				return nil, fmt.Errorf("encode %s: %w", e.Kind(), err)
			}
		}
		commits[i] = Commit{Head: Head{Seq: seq}, Subject: d.subject, Data: data}
		if last := d.events[len(d.events)-1]; strings.HasPrefix(string(d.subject), outputPrefix) {
			commits[i].OutputBytes = sent(attemptOf(last))
		}
	}
	if err := l.write(ctx, head, commits); err != nil {
		return nil, fmt.Errorf("write to the log: %w", err)
	}
	return commits, nil
}

// Copy appends a commit of another log as it is, and returns the new head.
func (l *Log) Copy(ctx context.Context, head Head, c Commit) (Head, error) {
	commits := []Commit{c}
	err := l.write(ctx, head, commits)
	return commits[0].Head, err
}

// group sorts events by subject, keeping their order within each. The crew's
// subject comes late, so that a device is never on record as revoked or as
// having a new journal while the runs still think that it holds their tasks.
// Marks come before it, and after the runs that they may name. A deletion comes last, after all that is kept of its runs.
func group(batch []events.Event, sent Counter) (drafts []draft) {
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
	for _, subject := range subjects {
		drafts = append(drafts, setOutputApart(draft{subject, groups[subject]}, sent)...)
	}
	return drafts
}

// write publishes commits after head, and sets their positions and stored sizes.
func (l *Log) write(ctx context.Context, head Head, commits []Commit) error {
	var messages []*nats.Msg
	for i, before := 0, head.Seq; i < len(commits); i, before = i+1, commits[i].Seq {
		commits[i].Stored = 0
		for _, msg := range commits[i].messages(before) {
			messages, commits[i].Stored = append(messages, msg), commits[i].Stored+len(msg.Data)
		}
		commits[i].Position = head.Position + Position(len(messages))
	}
	for at := head.Position; len(messages) > 0; {
		n := l.batchSize(messages)
		if err := l.publish(ctx, at, messages[:n]); err != nil {
			return err
		}
		at, messages = at+Position(n), messages[n:]
	}
	return nil
}

// messages cuts a commit into parts. before is the seq that the log had without it.
func (c Commit) messages(before uint64) []*nats.Msg {
	parts := slices.Collect(slices.Chunk(c.Data, partBytes))
	messages := make([]*nats.Msg, len(parts))
	for i, part := range parts {
		seq := before
		if i == len(parts)-1 {
			seq = c.Seq
		}
		messages[i] = &nats.Msg{Subject: string(c.Subject), Data: part, Header: nats.Header{headerSeq: {strconv.FormatUint(seq, 10)}}}
		if len(parts) > 1 {
			messages[i].Header.Set(headerPart, strconv.Itoa(i))
			messages[i].Header.Set(headerLast, strconv.Itoa(len(parts)-1))
		}
		pack(messages[i])
	}
	if c.OutputBytes > 0 {
		messages[len(parts)-1].Header.Set(headerOutput, strconv.Itoa(c.OutputBytes))
	}
	return messages
}

// batchSize returns how many of the first messages are best published together.
func (l *Log) batchSize(messages []*nats.Msg) int {
	n := 0
	for size := 0; n < min(len(messages), maxBatch) && size < maxBatchBytes; n++ {
		size += len(messages[n].Data)
	}
	if n < minBatch || !l.stream.CachedInfo().Config.AllowAtomicPublish {
		return 1
	}
	return n
}

// publish writes messages, all or none, if the log ends at the given position.
func (l *Log) publish(ctx context.Context, after Position, messages []*nats.Msg) error {
	messages[0].Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(uint64(after), 10))
	last := messages[len(messages)-1]
	if len(messages) > 1 {
		id := rand.Text()
		for i, msg := range messages {
			msg.Header.Set("Nats-Batch-Id", id)
			msg.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
			if msg == last {
				msg.Header.Set("Nats-Batch-Commit", "1")
			} else if err := l.conn.PublishMsg(msg); err != nil {
				return err
			}
		}
	}
	ack, err := l.js.PublishMsg(ctx, last)
	if want := after + Position(len(messages)); err == nil && Position(ack.Sequence) != want {
		return fmt.Errorf("a write ended at position %d instead of %d", ack.Sequence, want)
	}
	return err
}

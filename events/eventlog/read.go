package eventlog

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/events"
)

// A reader holds one page at a time, and nothing in the server between pages.
const (
	pageMessages = 1024
	pageBytes    = 1 << 20
	// MaxReplies is the most messages that answer one read. The connection makes a queue for each read, which need be no longer.
	MaxReplies = pageMessages + 1
)

// Commits yields a subject's commits that lie after one position and up to another.
func (l *Log) Commits(ctx context.Context, subject Subject, after, upTo Position) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		var c Commit
		for at := after; at < upTo; {
			page, more, err := l.page(ctx, subject, at)
			// A replica that lags has only the start of the log, and a page that cannot be read comes empty.
			more = more || l.replicated
			if err == nil && len(page) == 0 {
				page, more, err = l.fromLeader(ctx, subject, at)
			}
			if err != nil {
				yield(Commit{}, fmt.Errorf("read the log: %w", err))
				return
			}
			for _, msg := range page {
				at = Position(number(msg.Header, jetstream.SequenceHeader))
				if at > upTo {
					return
				}
				data, err := unpack(msg)
				if err != nil {
					yield(Commit{}, fmt.Errorf("the log is damaged at position %d: %w", at, err))
					return
				}
				part := number(msg.Header, headerPart)
				if part == 0 {
					c = Commit{Data: data, Stored: len(msg.Data)}
				} else {
					c.Data, c.Stored = append(c.Data, data...), c.Stored+len(msg.Data)
				}
				if part < number(msg.Header, headerLast) {
					continue
				}
				c.Head, c.Subject = Head{at, number(msg.Header, headerSeq)}, Subject(msg.Header.Get(jetstream.SubjectHeader))
				c.OutputBytes = int(number(msg.Header, headerOutput))
				if !c.Subject.isGuard() && !yield(c, nil) {
					return
				}
			}
			if !more {
				return
			}
		}
	}
}

// page fetches messages with JetStream's batched direct get, which nats.go does not wrap.
func (l *Log) page(ctx context.Context, subject Subject, after Position) (page []*nats.Msg, more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	inbox, err := l.conn.SubscribeSync(l.conn.NewInbox())
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	request, _ := json.Marshal(struct {
		Seq      Position `json:"seq"`
		Subject  Subject  `json:"next_by_subj"`
		Batch    int      `json:"batch"`
		MaxBytes int      `json:"max_bytes"`
	}{after + 1, subject, pageMessages, pageBytes})
	if err := l.conn.PublishRequest("$JS.API.DIRECT.GET."+StreamName, inbox.Subject, request); err != nil {
		return nil, false, err
	}
	for {
		msg, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return nil, false, err
		}
		switch status := msg.Header.Get("Status"); status {
		case "":
			page = append(page, msg)
		case "204", "404": // the end of the batch, and no messages at all
			return page, number(msg.Header, "Nats-Num-Pending") > 0, nil
		default:
			return nil, false, fmt.Errorf("JetStream answered %s %s", status, msg.Header.Get("Description"))
		}
	}
}

// fromLeader is [Log.page] for one message, and is sure of where a subject ends.
func (l *Log) fromLeader(ctx context.Context, subject Subject, after Position) (page []*nats.Msg, more bool, err error) {
	msg, err := l.leader.Next(ctx, string(subject), uint64(after))
	if msg == nil {
		return nil, false, err
	}
	msg.Header.Set(jetstream.SubjectHeader, msg.Subject)
	msg.Header.Set(jetstream.SequenceHeader, strconv.FormatUint(msg.Sequence, 10))
	return []*nats.Msg{{Header: msg.Header, Data: msg.Data}}, true, nil
}

// Merged is [Log.Commits] for several subjects that have no commit in common, in the order of the log.
func (l *Log) Merged(ctx context.Context, subjects []Subject, after, upTo Position) iter.Seq2[Commit, error] {
	first := l.Commits(ctx, subjects[0], after, upTo)
	if len(subjects) == 1 {
		return first
	}
	return func(yield func(Commit, error) bool) {
		next, stop := iter.Pull2(l.Merged(ctx, subjects[1:], after, upTo))
		defer stop()
		other, otherErr, more := next()
		// catchUp yields the other subjects' commits before a position. An error has none, and so comes at once.
		catchUp := func(before Position) bool {
			for ; more && other.Position < before; other, otherErr, more = next() {
				if !yield(other, otherErr) || otherErr != nil {
					return false
				}
			}
			return true
		}
		for c, err := range first {
			if !catchUp(c.Position) || !yield(c, err) || err != nil {
				return
			}
		}
		catchUp(upTo + 1)
	}
}

// Records is like [Log.Merged], but yields each commit split into its records.
func (l *Log) Records(ctx context.Context, subjects []Subject, after, upTo Position) iter.Seq2[[]Record, error] {
	return split(l.Merged(ctx, subjects, after, upTo))
}

func split(commits iter.Seq2[Commit, error]) iter.Seq2[[]Record, error] {
	return func(yield func([]Record, error) bool) {
		for c, err := range commits {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(c.Records()) {
				return
			}
		}
	}
}

// Events yields the events of some subjects, private ones too, from the start and up to a position.
func (l *Log) Events(ctx context.Context, upTo Position, subjects ...Subject) iter.Seq2[events.Event, error] {
	return decode(l.Records(ctx, subjects, 0, upTo), every)
}

func every(Record) bool { return true }

func decode(commits iter.Seq2[[]Record, error], wanted func(Record) bool) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		for records, err := range commits {
			if err != nil {
				yield(events.Event{}, err)
				return
			}
			for _, record := range records {
				if !wanted(record) {
					continue
				}
				e, err := record.Frame.Event()
				if !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

// Locate returns a position from which to read the events after seq. The first
// commit from there may also hold earlier ones.
func (l *Log) Locate(ctx context.Context, seq uint64, head Head) (Position, error) {
	if seq == 0 {
		return 0, nil
	}
	// All messages up to low have only events up to seq, and the one after high has a later one.
	low, high, start := Position(0), head.Position, head.Position
	for low < high {
		middle := low + (high-low+1)/2
		msg, err := l.stream.GetMsg(ctx, uint64(middle), jetstream.WithGetMsgSubject(string(All)))
		if err != nil {
			return 0, fmt.Errorf("search the log: %w", err)
		}
		if number(msg.Header, headerSeq) <= seq {
			low = middle
		} else {
			high, start = middle-1, Position(msg.Sequence-number(msg.Header, headerPart)-1)
		}
	}
	return start, nil
}

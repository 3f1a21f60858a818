package broker

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// errGap means that a replica has messages, but not all of those before them.
var errGap = errors.New("messages are missing")

// replay applies a Raft log to a copy of its stream, as JetStream would once a leader had committed all of it.
type replay struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	// last is the stream's last sequence, and refused counts the proposals that it has not taken.
	last, refused uint64
	// batch has the proposals that wait for their batch's last.
	batch []proposal
}

// run starts after the snapshot, which may be nil.
func (r *replay) run(ctx context.Context, log jetstream.Stream, snapshot []byte) error {
	r.last = r.stream.CachedInfo().State.LastSeq
	var covered uint64
	if snapshot != nil {
		index, state, err := decodeSnapshot(snapshot)
		if err != nil {
			return err
		}
		if state.LastSeq > r.last {
			return errGap
		}
		covered, r.refused = index, state.Failed
	}
	records := log.CachedInfo().State
	for index := max(covered+1, records.FirstSeq); index <= records.LastSeq; index++ {
		record, err := log.GetMsg(ctx, index)
		if err != nil {
			return err
		}
		operations, err := decodeRecord(record.Data)
		if err != nil {
			return err
		}
		for _, operation := range operations {
			if err := r.apply(ctx, operation); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *replay) apply(ctx context.Context, operation []byte) error {
	if operation[0] == opPurge || operation[0] == opDelete {
		return r.erase(ctx, operation)
	}
	p, err := decodeProposal(operation)
	if err != nil {
		return err
	}
	if len(r.batch) > 0 && r.batch[0].batch != p.batch { // its leader was replaced in the middle
		r.refused, r.batch = r.refused+uint64(len(r.batch)), nil
	}
	r.batch = append(r.batch, p)
	if !p.commits {
		return nil
	}
	for _, p := range r.batch {
		if err := r.store(ctx, p); err != nil {
			return err
		}
	}
	r.batch = nil
	return nil
}

func (r *replay) store(ctx context.Context, p proposal) error {
	before := p.after - r.refused
	switch expected := p.Header.Get(jetstream.ExpectedLastSeqHeader); {
	case before > r.last:
		return errGap
	case expected != "" && expected != strconv.FormatUint(before, 10):
		r.refused++
		return nil
	case before < r.last:
		return nil
	}
	maps.DeleteFunc(p.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Nats-") })
	_, err := r.js.PublishMsg(ctx, p.Msg, jetstream.WithExpectLastSequence(r.last))
	r.last++
	return err
}

// erase repeats a purge or a deletion, which the stream may have had already, and so spares all later messages.
func (r *replay) erase(ctx context.Context, operation []byte) error {
	var erasure struct {
		Seq     uint64                         `json:"seq"`
		LastSeq uint64                         `json:"last_seq"`
		Purge   server.JSApiStreamPurgeRequest `json:"request"`
	}
	if err := json.Unmarshal(operation[1:], &erasure); err != nil {
		return err
	}
	if operation[0] == opDelete {
		_ = r.stream.DeleteMsg(ctx, erasure.Seq) // which fails if it is gone
		return nil
	}
	if erasure.Purge.Keep > 0 {
		return nil // it does not say where it ended, and only saves space
	}
	upTo := erasure.LastSeq + 1
	if erasure.Purge.Sequence > 0 {
		upTo = min(upTo, erasure.Purge.Sequence)
	}
	return r.stream.Purge(ctx, jetstream.WithPurgeSubject(erasure.Purge.Subject), jetstream.WithPurgeSequence(upTo))
}

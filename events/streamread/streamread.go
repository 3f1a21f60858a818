// Package streamread reads single messages of a JetStream stream.
//
// JetStream answers for a message that it has failed to read, as when the disk fails or
// no file can be opened, as it does for one that is not there. Whoever believed it would take
// a part of the stream for the whole. So absence is checked against the server's list of subjects, which is in its memory.
package streamread

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/proto"
)

// tries is how often a message that is there is asked for. It may have arrived just after a miss.
const tries = 3

// Reader is safe for concurrent use. Its subjects may have wildcards.
type Reader struct {
	js     jetstream.JetStream
	stream jetstream.Stream
}

// New returns a reader of a stream.
func New(js jetstream.JetStream, stream jetstream.Stream) Reader { return Reader{js, stream} }

// Last returns a subject's last message, or nil if it has none.
func (r Reader) Last(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	return r.get(func() (*jetstream.RawStreamMsg, error) {
		return r.stream.GetLastMsgForSubject(ctx, subject)
	}, func() (bool, error) {
		return r.lists(ctx, subject)
	})
}

// Next returns a subject's first message after a sequence, or nil if it has none.
func (r Reader) Next(ctx context.Context, subject string, after uint64) (*jetstream.RawStreamMsg, error) {
	return r.get(func() (*jetstream.RawStreamMsg, error) {
		return r.stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(subject))
	}, func() (bool, error) {
		last, err := r.Last(ctx, subject)
		return last != nil && last.Sequence > after, err
	})
}

func (r Reader) get(read func() (*jetstream.RawStreamMsg, error), exists func() (bool, error)) (*jetstream.RawStreamMsg, error) {
	for range tries {
		if msg, err := read(); !errors.Is(err, jetstream.ErrMsgNotFound) {
			return msg, err
		}
		if found, err := exists(); err != nil || !found {
			return nil, err
		}
	}
	return nil, proto.Errorf(proto.CodeUnavailable, "the gateway cannot read a part of its stream %s", r.name()).
		WithHint("Check its disk, and its limit on open files.")
}

// lists reports whether the server lists a subject. That alone proves no absence: while there is no leader, a replica that lags may answer.
func (r Reader) lists(ctx context.Context, subject string) (bool, error) {
	// With nats.go this would take two requests, since Info replaces what a handle knows of its stream.
	ctx, cancel := context.WithTimeout(ctx, r.js.Options().DefaultTimeout)
	defer cancel()
	request, _ := json.Marshal(struct {
		Filter string `json:"subjects_filter"`
	}{subject})
	reply, err := r.js.Conn().RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.INFO."+r.name(), request)
	if err != nil {
		return false, err
	}
	var info struct {
		Error    *jetstream.APIError `json:"error"`
		Subjects int                 `json:"total"`
	}
	if err := json.Unmarshal(reply.Data, &info); err != nil {
		return false, err
	}
	if info.Error != nil {
		return false, info.Error
	}
	return info.Subjects > 0, nil
}

func (r Reader) name() string { return r.stream.CachedInfo().Config.Name }

// Package objects keeps bundles and artifacts in a JetStream stream.
//
// It is laid out like the object store of nats.go, which it replaces because
// that one has up to 4,000 chunks in flight and can name an object whose chunks
// were refused. Here one chunk moves at a time, and the name is written last.
package objects

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/events/streamread"
	"github.com/axcrew/axcrew/proto"
)

const (
	streamName = "OBJECTS"
	chunkBytes = 1 << 20
	// requestTimeout bounds one exchange with JetStream.
	requestTimeout = 15 * time.Second
	// lateName is far longer than the nodes can take to settle a write that has timed out.
	lateName = 10 * time.Minute
)

// Store is safe for concurrent use.
type Store struct {
	js jetstream.JetStream
	// opened is set on first use, so that a gateway can schedule while this stream is still electing its leader.
	opened atomic.Pointer[jetstream.Stream]
	// arriving has the subject of the chunks of each upload that is under way, or whose name may still arrive.
	arriving sync.Map
}

// Key names an object. Its owner is a run's ID, or a [SourceOwner].
type Key struct {
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

// SourceOwner owns the commits of one [proto.Source.Lineage] that a token has sent. No other token can replace them.
func SourceOwner(sender proto.TokenID, lineage string) string { return string(sender) + "-" + lineage }

// SourceSender returns the token of a [SourceOwner].
func SourceSender(owner string) proto.TokenID {
	sender, _, _ := strings.Cut(owner, "-")
	return proto.TokenID(sender)
}

func (k Key) subject() string {
	return fmt.Sprintf("object.%s.name.%x", k.Owner, sha256.Sum256([]byte(k.Name)))
}

// Object describes stored bytes.
type Object struct {
	Key
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Chunks holds sequences of the stream.
	Chunks []uint64 `json:"chunks"`
	// Sequence is that of its name, and so orders objects by their writing. [Store.Find] leaves it out.
	Sequence uint64 `json:"-"`
}

// Stream describes the stream that must exist before the store is opened.
func Stream() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: streamName, Subjects: []string{"object.>"}, Storage: jetstream.FileStorage, AllowDirect: true}
}

// Open returns the store.
func Open(conn *nats.Conn) (*Store, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	return &Store{js: js}, err
}

func (s *Store) stream(ctx context.Context) (jetstream.Stream, error) {
	if opened := s.opened.Load(); opened != nil {
		return *opened, nil
	}
	stream, err := ask(ctx, func(ctx context.Context) (jetstream.Stream, error) { return s.js.Stream(ctx, streamName) })
	if err != nil {
		return nil, fmt.Errorf("open the object store: %w", err)
	}
	// A direct read is quicker, but may be answered by a replica that lags.
	info := stream.CachedInfo()
	info.Config.AllowDirect = info.Cluster == nil || info.Cluster.Name == ""
	s.opened.Store(&stream)
	return stream, nil
}

// last returns a subject's last message, or nil if it has none.
func (s *Store) last(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	stream, err := s.stream(ctx)
	if err != nil {
		return nil, err
	}
	return ask(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return streamread.New(s.js, stream).Last(ctx, subject)
	})
}

func (s *Store) purge(ctx context.Context, subject string) error {
	// A purge costs a flush even if there is nothing to delete.
	if msg, err := s.last(ctx, subject); msg == nil && err == nil {
		return nil
	}
	stream, err := s.stream(ctx)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(subject))
}

// Find describes an object, or returns a [proto.CodeNotFound].
func (s *Store) Find(ctx context.Context, key Key) (object Object, err error) {
	msg, err := s.last(ctx, key.subject())
	if err != nil {
		return object, err
	}
	if msg == nil {
		return object, proto.Errorf(proto.CodeNotFound, "%s has no object %.200q", key.Owner, key.Name).
			WithHint("If it had, retention has deleted it.")
	}
	err = json.Unmarshal(msg.Data, &object)
	return object, err
}

// Copy writes an object's bytes to w.
func (s *Store) Copy(ctx context.Context, w io.Writer, object Object) error {
	return s.CopyPart(ctx, w, object, 0, object.Size)
}

// CopyPart writes size bytes of an object to w, from an offset. It reads only the chunks that have them.
func (s *Store) CopyPart(ctx context.Context, w io.Writer, object Object, offset, size int64) error {
	if offset < 0 || size < 0 || offset > object.Size-size {
		return io.ErrUnexpectedEOF
	}
	stream, err := s.stream(ctx)
	if err != nil {
		return err
	}
	for size > 0 {
		msg, err := ask(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
			return stream.GetMsg(ctx, object.Chunks[offset/chunkBytes])
		})
		if err != nil {
			return err
		}
		rest := msg.Data[offset%chunkBytes:]
		n, err := w.Write(rest[:min(int64(len(rest)), size)])
		if err != nil {
			return err
		}
		offset, size = offset+int64(n), size-int64(n)
	}
	return nil
}

// All yields every object, in the order of their writing. One that was replaced comes before its replacement.
func (s *Store) All(ctx context.Context) iter.Seq2[Object, error] { return s.Of(ctx, "*") }

// Of is [Store.All] for one owner.
func (s *Store) Of(ctx context.Context, owner string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		stream, err := s.stream(ctx)
		if err != nil {
			yield(Object{}, err)
			return
		}
		for after := uint64(0); ; {
			msg, err := ask(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
				return streamread.New(s.js, stream).Next(ctx, "object."+owner+".name.*", after)
			})
			if msg == nil && err == nil {
				return
			}
			var object Object
			if err == nil {
				err = json.Unmarshal(msg.Data, &object)
				after, object.Sequence = msg.Sequence, msg.Sequence
			}
			if !yield(object, err) || err != nil {
				return
			}
		}
	}
}

// Size returns how many bytes the store holds.
func (s *Store) Size(ctx context.Context) (uint64, error) {
	stream, err := s.js.Stream(ctx, streamName) // Info would replace what is set on first use
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.Bytes, nil
}

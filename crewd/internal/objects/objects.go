// Package objects keeps bundles and artifacts in a JetStream stream.
//
// It is laid out like the object store of nats.go, which it replaces because
// that one has up to 4,000 chunks in flight and can name an object whose chunks
// were refused. Here one chunk moves at a time, and the name is written last.
package objects

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/proto"
)

const (
	streamName = "OBJECTS"
	chunkBytes = 1 << 20
	// patience bounds one exchange with JetStream.
	patience = time.Minute
)

// Store is safe for concurrent use.
type Store struct {
	js     jetstream.JetStream
	stream jetstream.Stream
}

// Key names an object. Its owner is the ID of a run or a token.
type Key struct{ Owner, Name string }

func (k Key) subject() string {
	return fmt.Sprintf("object.%s.name.%x", k.Owner, sha256.Sum256([]byte(k.Name)))
}

// Object describes stored bytes.
type Object struct {
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Chunks holds sequences of the stream.
	Chunks []uint64 `json:"chunks"`
}

// Open opens the store, creating it if need be.
func Open(ctx context.Context, conn *nats.Conn) (*Store, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(patience))
	if err != nil {
		return nil, err
	}
	stream, err := js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName, Subjects: []string{"object.>"}, Storage: jetstream.FileStorage, AllowDirect: true,
		})
	}
	if err != nil {
		return nil, fmt.Errorf("open the object store: %w", err)
	}
	return &Store{js, stream}, nil
}

// Put stores what r holds, but only if that has the given hash and at most limit bytes.
func (s *Store) Put(ctx context.Context, key Key, r io.Reader, sha string, limit int64) error {
	chunks := fmt.Sprintf("object.%s.chunk.%s", key.Owner, rand.Text())
	complete := false
	defer func() {
		if !complete {
			_ = s.stream.Purge(context.WithoutCancel(ctx), jetstream.WithPurgeSubject(chunks))
		}
	}()
	var (
		object Object
		chunk  bytes.Buffer
		hash   = sha256.New()
	)
	for {
		chunk.Reset()
		n, err := chunk.ReadFrom(io.LimitReader(r, chunkBytes))
		if object.Size += n; object.Size > limit {
			return proto.Errorf(proto.CodeTooLarge, "the object is larger than the limit of %d MiB", limit>>20)
		}
		if err != nil {
			return proto.Errorf(proto.CodeUnavailable, "the upload broke off: %v", err).WithHint("Send it again.")
		}
		if n == 0 {
			break
		}
		hash.Write(chunk.Bytes())
		ack, err := s.js.Publish(ctx, chunks, chunk.Bytes())
		if err != nil {
			return err
		}
		object.Chunks = append(object.Chunks, ack.Sequence)
	}
	if object.SHA256 = hex.EncodeToString(hash.Sum(nil)); object.SHA256 != sha {
		return proto.Errorf(proto.CodeInvalid, "the upload has the SHA-256 %s, and not %s", object.SHA256, sha).WithHint("Send it again.")
	}
	data, _ := json.Marshal(object)
	complete = true // even a name whose write seems to fail may be there, and need its chunks
	_, err := s.js.Publish(ctx, key.subject(), data)
	return err
}

// Find describes an object, or returns a [proto.CodeNotFound].
func (s *Store) Find(ctx context.Context, key Key) (object Object, err error) {
	msg, err := s.stream.GetLastMsgForSubject(ctx, key.subject())
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return object, proto.Errorf(proto.CodeNotFound, "%s has no object %.200q", key.Owner, key.Name)
	}
	if err == nil {
		err = json.Unmarshal(msg.Data, &object)
	}
	return object, err
}

// Copy writes an object's bytes to w.
func (s *Store) Copy(ctx context.Context, w io.Writer, object Object) error {
	for _, sequence := range object.Chunks {
		msg, err := s.stream.GetMsg(ctx, sequence)
		if err == nil {
			_, err = w.Write(msg.Data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

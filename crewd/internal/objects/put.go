package objects

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/proto"
)

// Put stores what r holds, but only if that has the given hash and at most limit bytes.
func (s *Store) Put(ctx context.Context, key Key, r io.Reader, sha string, limit int64) error {
	_, err := s.PutIf(ctx, key, r, sha, func(size int64) error { return CheckSize(size, limit) })
	return err
}

// CheckSize refuses an object of more than limit bytes.
func CheckSize(size, limit int64) error {
	if size > limit {
		return proto.Errorf(proto.CodeTooLarge, "the object is larger than the limit of %d MiB", limit>>20)
	}
	return nil
}

// BrokeOff is the error for an upload that could not be read to its end. Its sender may try again.
func BrokeOff(err error) error {
	return proto.Errorf(proto.CodeUnavailable, "the upload broke off: %v", err).WithHint("Send it again.")
}

// PutIf stores what r holds, if that has the given hash. Before each chunk is
// written, admit is given the size with that chunk, and can end the upload.
// What a failure leaves behind is for [Store.PurgeUnnamed].
func (s *Store) PutIf(ctx context.Context, key Key, r io.Reader, sha string, admit func(size int64) error) (Object, error) {
	chunks := fmt.Sprintf("object.%s.chunk.%s", key.Owner, rand.Text())
	s.arriving.Store(chunks, true)
	object := Object{Key: key}
	err := s.putChunks(ctx, &object, chunks, r, admit)
	if err == nil && object.SHA256 != sha {
		err = proto.Errorf(proto.CodeInvalid, "the upload has the SHA-256 %s, and not %s", object.SHA256, sha).WithHint("Send it again.")
	}
	if err != nil {
		_ = s.purge(context.WithoutCancel(ctx), chunks)
		s.arriving.Delete(chunks)
		return object, err
	}
	data, _ := json.Marshal(object)
	ack, err := s.js.Publish(ctx, key.subject(), data, object.stillIn(chunks)...)
	if err != nil { // A name whose write seems to fail may still arrive, and need its chunks.
		time.AfterFunc(lateName, func() { s.arriving.Delete(chunks) })
		return object, err
	}
	s.arriving.Delete(chunks)
	object.Sequence = ack.Sequence
	return object, nil
}

func (s *Store) putChunks(ctx context.Context, object *Object, subject string, r io.Reader, admit func(int64) error) error {
	var chunk bytes.Buffer
	for hash := sha256.New(); ; chunk.Reset() {
		n, err := chunk.ReadFrom(io.LimitReader(r, chunkBytes))
		if err != nil {
			return BrokeOff(err)
		}
		if n == 0 {
			object.SHA256 = hex.EncodeToString(hash.Sum(nil))
			return nil
		}
		if err := admit(object.Size + n); err != nil {
			return err
		}
		hash.Write(chunk.Bytes())
		ack, err := s.js.Publish(ctx, subject, chunk.Bytes(), object.stillIn(subject)...)
		if err != nil {
			return err
		}
		object.Size, object.Chunks = object.Size+n, append(object.Chunks, ack.Sequence)
	}
}

// stillIn makes a write fail if the object's chunks have been purged from their subject, so that no name leads to missing ones.
func (o *Object) stillIn(subject string) []jetstream.PublishOpt {
	if len(o.Chunks) == 0 {
		return nil
	}
	return []jetstream.PublishOpt{jetstream.WithExpectLastSequenceForSubject(o.Chunks[len(o.Chunks)-1], subject)}
}

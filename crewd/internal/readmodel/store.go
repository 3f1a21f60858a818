// Package readmodel indexes the log in a bbolt file, so that neither a query
// nor a restart has to read it all. The file can be deleted while the gateway
// is stopped, and is then rebuilt.
package readmodel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	format = 3
	// lag is how long changes gather before they are written, unless a reader needs them. A write costs about as much for many runs as for few.
	lag = time.Second
)

// Values are JSON. A key "by time" is a timestamp followed by an ID.
var (
	bucketMeta       = []byte("meta")       // "checkpoint" → checkpoint
	bucketRuns       = []byte("runs")       // by time → proto.RunSummary
	bucketUnfinished = []byte("unfinished") // the same, for running runs only
	bucketEnded      = []byte("ended")      // run ID → proto.Run, which is served as it is: a new required field needs a new format
	bucketKeys       = []byte("keys")       // idempotency key → Submission
	bucketApprovals  = []byte("approvals")  // request ID → proto.Approval
	bucketAsked      = []byte("asked")      // by time → approvalRef
	bucketDecided    = []byte("decided")    // the same, by the time of their ending
	bucketWords      = []byte("words")      // as in runs → the text that a search looks at, which is not JSON
	bucketSieves     = []byte("sieves")     // as in runs → the sieve of that text
	bucketWorkflows  = []byte("workflows")  // a workflow's name and a run's ID → nothing
	bucketCharges    = []byte("charges")    // by time, and then model → charge
	bucketSent       = []byte("sent")       // token ID and project → proto.SentRepository
	bucketSeen       = []byte("seen")       // device ID → time
	bucketSizes      = []byte("sizes")      // run ID → LogSize
	bucketCopies     = []byte("copies")     // run ID and position → a commit's data, which is not JSON

	keyCheckpoint = []byte("checkpoint")
)

type checkpoint struct {
	Format   int               `json:"format"`
	Position eventlog.Position `json:"position"`
}

// Submission is what an idempotency key was first used for.
type Submission struct {
	Run    proto.RunID `json:"run"`
	Digest string      `json:"digest"`
}

type approvalRef struct {
	ID proto.RequestID `json:"id"`
	Asker
}

// Run is a run as it is given to the store.
type Run struct {
	proto.RunSummary
	// View gives the rest of one that has ended. That can be slow, so it is called only when the change is written.
	View    func() proto.Run
	Charges []proto.Charge
	// Plan and Prompts are nil for one that has lost its log.
	Plan    *proto.Plan
	Prompts []string
}

// Whole returns the view of one that has ended.
func (r Run) Whole() proto.Run {
	view := r.View()
	view.RunSummary = r.RunSummary
	return view
}

// Described returns a run whose view is at hand.
func Described(run proto.Run) Run {
	return Run{RunSummary: run.RunSummary, View: func() proto.Run { return run }, Charges: run.Charges}
}

// Change is the effect of some commits. The store owns it once it is given.
type Change struct {
	// Position, unless it is zero, says that the store now reflects the log up to there.
	Position eventlog.Position
	Runs     []Run
	// Copies carry on from the [Store.Copies] of some of those runs, with no gap.
	Copies    []eventlog.Commit
	Keys      map[string]Submission
	Approvals []proto.Approval
	Seen      map[proto.DeviceID]time.Time
	LogSizes  map[proto.RunID]LogSize
}

// Store is written behind the log, in batches, yet a query sees every change
// given before it. It is safe for concurrent use.
type Store struct {
	db    *bbolt.DB
	dirty chan struct{}

	// flushing is held from taking the unwritten changes until they are on disk.
	flushing sync.Mutex

	mu            sync.Mutex
	unwritten     []Change
	unwrittenKeys map[string]Submission
}

// Open opens or creates the store.
func Open(path string) (*Store, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second, FreelistType: bbolt.FreelistMapType})
	if err == nil {
		err = db.Update(prepare)
		if err != nil {
			err = errors.Join(err, db.Close())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w\nIt is only an index: delete it, and it is rebuilt from the log", path, err)
	}
	return &Store{db: db, dirty: make(chan struct{}, 1), unwrittenKeys: map[string]Submission{}}, nil
}

// prepare empties a store of an earlier format, which is then rebuilt from the log.
func prepare(tx *bbolt.Tx) (err error) {
	var saved checkpoint
	if tx.Bucket(bucketMeta) != nil {
		if saved, _, err = get[checkpoint](tx, bucketMeta, keyCheckpoint); err != nil {
			return err
		}
	}
	if saved.Format > format {
		return fmt.Errorf("it has format %d, and this axcrew reads format %d", saved.Format, format)
	}
	for _, name := range [][]byte{
		bucketMeta, bucketRuns, bucketUnfinished, bucketEnded, bucketKeys, bucketApprovals, bucketAsked, bucketDecided,
		bucketWords, bucketSieves, bucketWorkflows, bucketCharges, bucketSent, bucketSeen, bucketSizes, bucketCopies,
	} {
		if saved.Format < format && tx.Bucket(name) != nil && !bytes.Equal(name, bucketSeen) {
			err = errors.Join(err, tx.DeleteBucket(name))
		}
		_, failure := tx.CreateBucketIfNotExists(name)
		err = errors.Join(err, failure)
	}
	if saved.Format < format {
		err = errors.Join(err, put(tx, bucketMeta, keyCheckpoint, checkpoint{Format: format}))
	}
	return err
}

// Close writes what is left and closes the file.
func (s *Store) Close() error { return errors.Join(s.Flush(), s.db.Close()) }

// Update queues a change. It does not wait for the disk.
func (s *Store) Update(change Change) {
	s.mu.Lock()
	s.unwritten = append(s.unwritten, change)
	maps.Copy(s.unwrittenKeys, change.Keys)
	s.mu.Unlock()
	select {
	case s.dirty <- struct{}{}:
	default:
	}
}

// WriteBehind writes queued changes until ctx ends. Those that fail stay queued.
func (s *Store) WriteBehind(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.dirty:
		}
		if !sleep.For(ctx, lag) {
			return
		}
		if err := s.Flush(); err != nil {
			log.Error("cannot write the index", "error", err)
		}
	}
}

// Flush writes the queued changes now.
func (s *Store) Flush() error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	s.mu.Lock()
	changes := s.unwritten
	s.mu.Unlock()
	if len(changes) == 0 {
		return nil
	}
	if err := s.db.Update(func(tx *bbolt.Tx) error { return write(tx, changes) }); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unwritten = append([]Change(nil), s.unwritten[len(changes):]...)
	for _, change := range changes {
		for key := range change.Keys {
			delete(s.unwrittenKeys, key)
		}
	}
	return nil
}

func byTime(at time.Time, id string) []byte { return fmt.Appendf(nil, "%013d%s", at.UnixMilli(), id) }

func put(tx *bbolt.Tx, bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	return errors.Join(err, tx.Bucket(bucket).Put(key, data))
}

func get[T any](tx *bbolt.Tx, bucket, key []byte) (value T, found bool, err error) {
	if data := tx.Bucket(bucket).Get(key); data != nil {
		err = json.Unmarshal(data, &value)
		return value, true, err
	}
	return value, false, nil
}

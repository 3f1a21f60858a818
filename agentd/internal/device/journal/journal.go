// Package journal is a device's memory of the attempts that it has taken, and
// of the reports that the gateway has not acknowledged.
//
// An attempt is on disk before it starts, which is what keeps it from starting
// twice. A report is sent first, and written only if it is not soon
// acknowledged: a crash in that moment turns a result into "outcome unknown".
package journal

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/axcrew/axcrew/proto"
)

// format 2 has the intake, without which an older program would start attempts twice.
const format = 2

var (
	bucketMeta     = []byte("meta")     // "meta" → meta
	bucketAttempts = []byte("attempts") // attempt ID → proto.Assignment
	bucketOutbox   = []byte("outbox")   // serial, big-endian → proto.Report
)

type meta struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Boots counts the times that the journal was opened. It is the high half of every serial.
	Boots uint32 `json:"boots"`
}

// ErrBusy means that another process has the journal open.
var ErrBusy = errors.New("the journal is in use")

// Journal is safe for concurrent use.
type Journal struct {
	db *bbolt.DB
	// own is the ID that is stored, and id the one that the gateway is told.
	own, id string
	// posted and unsaved each get a signal when a report is added.
	posted, unsaved chan struct{}
	// writing is held from choosing what to write until it is on disk. It guards intake.
	writing sync.Mutex
	intake  intake

	mu     sync.Mutex
	serial proto.Serial
	// held has the attempts whose results have not been acknowledged.
	held map[proto.AttemptID]*proto.Assignment
	outbox
}

// Open opens or creates a journal.
func Open(path string) (*Journal, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrBusy
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	j := &Journal{db: db, posted: make(chan struct{}, 1), unsaved: make(chan struct{}, 1), held: map[proto.AttemptID]*proto.Assignment{}}
	j.drained = sync.NewCond(&j.mu)
	if err := j.commit(j.load); err != nil {
		_ = j.intake.file.Close()
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return j, nil
}

func (j *Journal) load(tx *bbolt.Tx) error {
	for _, name := range [][]byte{bucketMeta, bucketAttempts, bucketOutbox} {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	m := meta{ID: rand.Text()}
	if err := each(tx, bucketMeta, func(saved meta) { m = saved }); err != nil {
		return err
	}
	if m.Format > format {
		return fmt.Errorf("it has format %d, and this ax reads format %d: upgrade ax", m.Format, format)
	}
	m.Format, m.Boots, j.own = format, m.Boots+1, m.ID
	machine, _ := os.ReadFile("/etc/machine-id")
	j.id, j.serial = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(machine, m.ID, j.db.Path()))), proto.Serial(m.Boots)<<32
	j.saved = j.serial
	if err := j.intake.open(j.db.Path()+"-intake", j.commitName(tx.ID()-1)); err != nil {
		return err
	}
	return errors.Join(
		put(tx, bucketMeta, bucketMeta, m),
		putAttempts(tx, j.intake.begun),
		each(tx, bucketAttempts, func(a *proto.Assignment) { j.held[a.Attempt] = a }),
		each(tx, bucketOutbox, j.push),
	)
}

// Close saves the outbox and closes the journal.
func (j *Journal) Close() error { return errors.Join(j.Save(), j.intake.file.Close(), j.db.Close()) }

// Save writes the reports that have not been acknowledged to disk.
func (j *Journal) Save() error { return j.saveUpTo(j.NextSerial()) }

func (j *Journal) saveUpTo(serial proto.Serial) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	return j.write(serial, nil)
}

// ID stays the same while the file stays where it is. A copy does not know what the original has started since.
func (j *Journal) ID() string { return j.id }

// NextSerial returns a serial above all earlier ones, those before a restart included.
func (j *Journal) NextSerial() proto.Serial {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.serial++
	return j.serial
}

// Holding lists the attempts whose results have not been acknowledged.
func (j *Journal) Holding() []proto.AttemptID {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Collect(maps.Keys(j.held))
}

// Unfinished returns the attempts that have no result. Just after [Open], these are the ones that were interrupted.
func (j *Journal) Unfinished() []*proto.Assignment {
	j.mu.Lock()
	defer j.mu.Unlock()
	unfinished := maps.Clone(j.held)
	for _, r := range j.reports {
		if r.Result != nil {
			delete(unfinished, r.Attempt)
		}
	}
	return slices.Collect(maps.Values(unfinished))
}

// Take holds attempts, and returns those that it did not already hold. They may start after [Journal.Begin].
func (j *Journal) Take(assignments []proto.Assignment) []*proto.Assignment {
	j.mu.Lock()
	defer j.mu.Unlock()
	fresh := make([]*proto.Assignment, 0, len(assignments))
	for _, a := range assignments {
		if j.held[a.Attempt] == nil {
			j.held[a.Attempt], fresh = &a, append(fresh, &a)
		}
	}
	return fresh
}

// Begin puts attempts that were just taken on disk. If it fails, they are no longer held.
func (j *Journal) Begin(taken []*proto.Assignment) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.intake.add(taken) {
		return nil
	}
	err := j.write(0, taken)
	if err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		for _, a := range taken {
			delete(j.held, a.Attempt)
		}
	}
	return err
}

// write stores new attempts and the reports up to a serial, and drops what has been acknowledged. The caller holds j.writing.
func (j *Journal) write(upTo proto.Serial, begun []*proto.Assignment) error {
	j.mu.Lock()
	earlier := slices.DeleteFunc(slices.Clone(j.intake.begun), func(a *proto.Assignment) bool { return j.held[a.Attempt] != a })
	reports, released, acknowledged := slices.Clone(j.between(j.saved, upTo)), j.released, j.acknowledged
	j.mu.Unlock()
	if len(begun)+len(reports)+len(released) == 0 {
		return nil
	}
	err := j.commit(func(tx *bbolt.Tx) (err error) {
		for _, id := range released {
			err = errors.Join(err, tx.Bucket(bucketAttempts).Delete([]byte(id.String())))
		}
		err = errors.Join(err, putAttempts(tx, append(earlier, begun...)))
		for _, r := range reports {
			err = errors.Join(err, put(tx, bucketOutbox, binary.BigEndian.AppendUint64(nil, uint64(r.Serial)), r))
		}
		c := tx.Bucket(bucketOutbox).Cursor()
		for key, _ := c.First(); err == nil && key != nil && proto.Serial(binary.BigEndian.Uint64(key)) <= acknowledged; key, _ = c.Seek(key) {
			err = c.Delete()
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.saved, j.released = max(j.saved, upTo), j.released[len(released):]
	return nil
}

// commit empties the intake, so change must store what that has.
func (j *Journal) commit(change func(*bbolt.Tx) error) error {
	var id int
	j.intake.follows = "" // A commit that fails may still be on disk.
	err := j.db.Update(func(tx *bbolt.Tx) error {
		id = tx.ID()
		return change(tx)
	})
	if err == nil {
		j.intake = intake{file: j.intake.file, follows: j.commitName(id)}
	}
	return err
}

func (j *Journal) commitName(id int) string { return fmt.Sprint(j.own, id) }

func putAttempts(tx *bbolt.Tx, attempts []*proto.Assignment) (err error) {
	for _, a := range attempts {
		err = errors.Join(err, put(tx, bucketAttempts, []byte(a.Attempt.String()), a))
	}
	return err
}

func put(tx *bbolt.Tx, bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return tx.Bucket(bucket).Put(key, data)
}

func each[T any](tx *bbolt.Tx, bucket []byte, visit func(T)) error {
	return tx.Bucket(bucket).ForEach(func(_, data []byte) error {
		var value T
		err := json.Unmarshal(data, &value)
		visit(value)
		return err
	})
}

// InUse reports whether another process has the journal at path open.
func InUse(path string) bool {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Millisecond})
	if err == nil {
		_ = db.Close()
	}
	return errors.Is(err, bolterrors.ErrTimeout)
}

package readmodel

import (
	"bytes"
	"encoding/json"
	"time"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

func (s *Store) view(read func(*bbolt.Tx) error) error {
	if err := s.Flush(); err != nil {
		return err
	}
	return s.db.View(read)
}

func lookup[T any](view func(func(*bbolt.Tx) error) error, bucket []byte, key string) (value T, found bool, err error) {
	err = view(func(tx *bbolt.Tx) (err error) {
		value, found, err = get[T](tx, bucket, []byte(key))
		return err
	})
	return value, found, err
}

// EndedRun returns a run as it was when it last ended.
func (s *Store) EndedRun(id proto.RunID) (proto.Run, bool, error) {
	return lookup[proto.Run](s.view, bucketEnded, string(id))
}

// EndedRunJSON is [Store.EndedRun] without the decoding, or nil.
func (s *Store) EndedRunJSON(id proto.RunID) (run []byte, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		run = bytes.Clone(tx.Bucket(bucketEnded).Get([]byte(id)))
		return nil
	})
	return run, err
}

// Approval returns an approval, pending or not.
func (s *Store) Approval(id proto.RequestID) (proto.Approval, error) {
	approval, found, err := lookup[proto.Approval](s.view, bucketApprovals, string(id))
	if err == nil && !found {
		err = proto.Errorf(proto.CodeNotFound, "there is no approval %q", id).WithHint("List them with: axcrew get approvals")
	}
	return approval, err
}

// Submission returns what an idempotency key was used for, or the zero value. It does not wait for a write.
func (s *Store) Submission(key string) (Submission, error) {
	s.mu.Lock()
	submission, found := s.unwrittenKeys[key]
	s.mu.Unlock()
	if found || key == "" {
		return submission, nil
	}
	submission, _, err := lookup[Submission](s.db.View, bucketKeys, key)
	return submission, err
}

// Paging selects a part of a list.
type Paging struct {
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// fieldText returns a field as it is stored, or nothing if value is empty.
func fieldText(name, value string) []byte {
	if value == "" {
		return nil
	}
	quoted, _ := json.Marshal(value)
	return append([]byte(`"`+name+`":`), quoted...)
}

// Asker selects approvals. An empty field matches all.
type Asker struct {
	Run  proto.RunID `json:"run"`
	Task string      `json:"task"`
}

// Approvals lists approvals in any state, the last to be asked first.
func (s *Store) Approvals(of Asker, paging Paging) (proto.Page[proto.Approval], error) {
	return s.approvals(bucketAsked, of, paging)
}

// Decisions is [Store.Approvals] for those that have ended, the last to end first.
func (s *Store) Decisions(of Asker, paging Paging) (proto.Page[proto.Approval], error) {
	return s.approvals(bucketDecided, of, paging)
}

func (s *Store) approvals(order []byte, of Asker, paging Paging) (proto.Page[proto.Approval], error) {
	fields := [][]byte{fieldText("run", string(of.Run)), fieldText("task", of.Task)}
	return newestFirst(s, order, paging, func(tx *bbolt.Tx, _, data []byte) (a proto.Approval, wanted bool, err error) {
		if !hasAll(data, fields) {
			return a, false, nil
		}
		var ref approvalRef
		if err := json.Unmarshal(data, &ref); err != nil {
			return a, false, err
		}
		return get[proto.Approval](tx, bucketApprovals, []byte(ref.ID))
	})
}

func newestFirst[T any](s *Store, bucket []byte, paging Paging, read func(tx *bbolt.Tx, key, data []byte) (T, bool, error)) (proto.Page[T], error) {
	page := proto.Page[T]{Items: []T{}}
	err := s.view(func(tx *bbolt.Tx) error {
		c := tx.Bucket(bucket).Cursor()
		key, data := c.Last()
		if paging.Cursor != "" && string(key) >= paging.Cursor {
			c.Seek([]byte(paging.Cursor))
			key, data = c.Prev()
		}
		var last string
		for ; key != nil; key, data = c.Prev() {
			item, wanted, err := read(tx, key, data)
			switch {
			case err != nil:
				return err
			case wanted && len(page.Items) == paging.Limit:
				page.Next = last
				return nil
			case wanted:
				page.Items, last = append(page.Items, item), string(key)
			}
		}
		return nil
	})
	return page, err
}

// RestartPoint is what a gateway needs in order to read only the end of the log.
type RestartPoint struct {
	Position   eventlog.Position
	Unfinished []proto.RunID
	Seen       map[proto.DeviceID]time.Time
}

// RestartPoint returns how far the store reflects the log, and what was going on there.
func (s *Store) RestartPoint() (RestartPoint, error) {
	point := RestartPoint{Seen: map[proto.DeviceID]time.Time{}}
	err := s.view(func(tx *bbolt.Tx) error {
		saved, _, err := get[checkpoint](tx, bucketMeta, keyCheckpoint)
		if err != nil {
			return err
		}
		point.Position = saved.Position
		err = each(tx, bucketUnfinished, func(_ string, run proto.RunSummary) { point.Unfinished = append(point.Unfinished, run.ID) })
		if err != nil {
			return err
		}
		return each(tx, bucketSeen, func(id string, at time.Time) { point.Seen[proto.DeviceID(id)] = at })
	})
	return point, err
}

func each[T any](tx *bbolt.Tx, bucket []byte, visit func(key string, value T)) error {
	return tx.Bucket(bucket).ForEach(func(key, data []byte) error {
		var value T
		err := json.Unmarshal(data, &value)
		visit(string(key), value)
		return err
	})
}

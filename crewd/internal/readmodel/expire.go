package readmodel

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/proto"
)

// Oldest calls visit for each run, in the order of their starts, until it returns false.
func (s *Store) Oldest(visit func(proto.RunSummary) bool) error {
	return s.view(func(tx *bbolt.Tx) error {
		c := tx.Bucket(bucketRuns).Cursor()
		for key, data := c.First(); key != nil; key, data = c.Next() {
			var run proto.RunSummary
			if err := json.Unmarshal(data, &run); err != nil || !visit(run) {
				return err
			}
		}
		return nil
	})
}

// StillEnded returns, whole, those of some runs that have ended, and have not changed since their summaries were read.
func (s *Store) StillEnded(summaries []proto.RunSummary) (runs []proto.Run, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		for _, summary := range summaries {
			run, found, err := get[proto.Run](tx, bucketEnded, []byte(summary.ID))
			if err != nil {
				return err
			}
			if found && run.Seq == summary.Seq && summary.Status != proto.RunRunning {
				runs = append(runs, run)
			}
		}
		return nil
	})
	return runs, err
}

// LogSize is how many bytes a run's events took when its summary had a seq.
type LogSize struct {
	Seq   uint64 `json:"seq"`
	Bytes int64  `json:"bytes"`
}

// LogSizes returns those that have been measured.
func (s *Store) LogSizes() (map[proto.RunID]LogSize, error) {
	sizes := map[proto.RunID]LogSize{}
	err := s.view(func(tx *bbolt.Tx) error {
		return each(tx, bucketSizes, func(id string, size LogSize) { sizes[proto.RunID(id)] = size })
	})
	return sizes, err
}

// HasKeyWithPrefix reports whether any idempotency key starts with prefix.
func (s *Store) HasKeyWithPrefix(prefix string) (found bool, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		key, _ := tx.Bucket(bucketKeys).Cursor().Seek([]byte(prefix))
		found = bytes.HasPrefix(key, []byte(prefix))
		return nil
	})
	return found, err
}

// Forget removes the idempotency keys and the approvals of runs that have lost
// their logs, and everything about the deleted ones.
func (s *Store) Forget(archived, deleted []proto.RunID) error {
	if err := s.Flush(); err != nil || len(archived)+len(deleted) == 0 {
		return err
	}
	gone := map[proto.RunID]bool{}
	for _, id := range slices.Concat(archived, deleted) {
		gone[id] = true
	}
	return s.db.Update(func(tx *bbolt.Tx) (err error) {
		type entry struct{ bucket, key []byte }
		var doomed []entry
		for id := range gone {
			doomed = append(doomed, entry{bucketSizes, []byte(id)})
			err = errors.Join(err, deleteCopies(tx, id))
		}
		unlist := func(run proto.RunSummary) {
			key := byTime(run.StartedAt, string(run.ID))
			doomed = append(doomed, entry{bucketRuns, key}, entry{bucketUnfinished, key}, entry{bucketWords, key}, entry{bucketSieves, key},
				entry{bucketWorkflows, workflowKey(run)})
		}
		erased := map[proto.RunID]bool{}
		for _, id := range deleted {
			run, _, failure := get[proto.RunSummary](tx, bucketEnded, []byte(id))
			doomed, erased[id], err = append(doomed, entry{bucketEnded, []byte(id)}), true, errors.Join(err, failure)
			unlist(run)
		}
		err = errors.Join(err, each(tx, bucketUnfinished, func(_ string, run proto.RunSummary) {
			if gone[run.ID] { // it ended and was deleted while this index was not kept up
				unlist(run)
			}
		}), tx.Bucket(bucketCharges).ForEach(func(key, _ []byte) error {
			if erased[chargedRun(key)] {
				doomed = append(doomed, entry{bucketCharges, bytes.Clone(key)})
			}
			return nil
		}), each(tx, bucketSent, func(key string, sent proto.SentRepository) {
			if erased[sent.Run] {
				doomed = append(doomed, entry{bucketSent, []byte(key)})
			}
		}), each(tx, bucketKeys, func(key string, submission Submission) {
			if gone[submission.Run] {
				doomed = append(doomed, entry{bucketKeys, []byte(key)})
			}
		}), each(tx, bucketApprovals, func(id string, a proto.Approval) {
			if gone[a.RunID] {
				doomed = append(doomed, entry{bucketApprovals, []byte(id)}, entry{bucketAsked, byTime(a.RequestedAt, id)}, entry{bucketDecided, byTime(a.ResolvedAt, id)})
			}
		}))
		for _, e := range doomed {
			err = errors.Join(err, tx.Bucket(e.bucket).Delete(e.key))
		}
		return err
	})
}

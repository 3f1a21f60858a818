package readmodel

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

func write(tx *bbolt.Tx, changes []Change) (err error) {
	set := func(bucket, key []byte, value any) { err = errors.Join(err, put(tx, bucket, key, value)) }
	var position eventlog.Position
	latest := map[proto.RunID]*Run{}
	for _, change := range changes {
		position = max(position, change.Position)
		for i, run := range change.Runs {
			latest[run.ID] = &change.Runs[i]
		}
		for key, submission := range change.Keys {
			set(bucketKeys, []byte(key), submission)
		}
		for _, a := range change.Approvals {
			ref := approvalRef{a.RequestID, Asker{a.RunID, a.TaskID}}
			set(bucketApprovals, []byte(a.RequestID), a)
			set(bucketAsked, byTime(a.RequestedAt, string(a.RequestID)), ref)
			if a.Status != proto.ApprovalPending {
				set(bucketDecided, byTime(a.ResolvedAt, string(a.RequestID)), ref)
			}
		}
		for id, size := range change.LogSizes {
			set(bucketSizes, []byte(id), size)
		}
		for id, at := range change.Seen {
			set(bucketSeen, []byte(id), at)
		}
	}
	for _, bucket := range [][]byte{bucketRuns, bucketUnfinished, bucketWords, bucketSieves} {
		tx.Bucket(bucket).FillPercent = 0.9 // runs are added at its end, and a summary grows a little
	}
	// Until it commits, bbolt moves all later keys of a page for each one that it inserts.
	for _, run := range slices.SortedFunc(maps.Values(latest), func(a, b *Run) int { return a.StartedAt.Compare(b.StartedAt) }) {
		err = errors.Join(err, putRun(tx, *run))
	}
	for _, change := range changes {
		err = errors.Join(err, putCopies(tx, change.Copies, latest))
	}
	if position > 0 {
		set(bucketMeta, keyCheckpoint, checkpoint{format, position})
	}
	return err
}

func putRun(tx *bbolt.Tx, run Run) error {
	key := byTime(run.StartedAt, string(run.ID))
	summary, err := json.Marshal(run.RunSummary)
	err = errors.Join(err, tx.Bucket(bucketRuns).Put(key, summary), putCharges(tx, run))
	if tx.Bucket(bucketSieves).Get(key) == nil { // what follows never changes
		err = errors.Join(err, putWords(tx, key, run), putSent(tx, run))
	}
	if run.Status == proto.RunRunning {
		return errors.Join(err, tx.Bucket(bucketUnfinished).Put(key, summary))
	}
	return errors.Join(err, put(tx, bucketEnded, []byte(run.ID), run.Whole()), tx.Bucket(bucketUnfinished).Delete(key), deleteCopies(tx, run.ID))
}

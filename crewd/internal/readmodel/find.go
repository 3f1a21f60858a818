package readmodel

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/proto"
)

// LatestRunOf returns the latest run that a token has started.
func (s *Store) LatestRunOf(token proto.TokenID) (_ proto.RunSummary, found bool, _ error) {
	tokenText := fieldText("token_id", string(token))
	page, err := newestFirst(s, bucketRuns, Paging{Limit: 1}, func(_ *bbolt.Tx, _, data []byte) (run proto.RunSummary, wanted bool, err error) {
		if bytes.Contains(data, tokenText) {
			err = json.Unmarshal(data, &run)
		}
		return run, run.ID != "" && run.Submitter.Token == token, err
	})
	if err != nil || len(page.Items) == 0 {
		return proto.RunSummary{}, false, err
	}
	return page.Items[0], true, nil
}

// RunsStarting returns some of the runs whose IDs start with prefix: all, if there are no more than limit.
func (s *Store) RunsStarting(prefix string, limit int) (runs []proto.RunSummary, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		running := map[proto.RunID]bool{}
		err := each(tx, bucketUnfinished, func(_ string, run proto.RunSummary) {
			if strings.HasPrefix(string(run.ID), prefix) {
				runs, running[run.ID] = append(runs, run), true
			}
		})
		if err != nil {
			return err
		}
		ended, err := starting[proto.RunSummary](tx, bucketEnded, prefix, limit)
		for _, run := range ended {
			if !running[run.ID] { // one that was taken up again is in both
				runs = append(runs, run)
			}
		}
		return err
	})
	return runs[:min(len(runs), limit)], err
}

// ApprovalsStarting is [Store.RunsStarting] for approvals in any state.
func (s *Store) ApprovalsStarting(prefix string, limit int) (approvals []proto.Approval, err error) {
	err = s.view(func(tx *bbolt.Tx) (err error) {
		approvals, err = starting[proto.Approval](tx, bucketApprovals, prefix, limit)
		return err
	})
	return approvals, err
}

func starting[T any](tx *bbolt.Tx, bucket []byte, prefix string, limit int) (values []T, err error) {
	c := tx.Bucket(bucket).Cursor()
	for key, data := c.Seek([]byte(prefix)); bytes.HasPrefix(key, []byte(prefix)) && len(values) < limit; key, data = c.Next() {
		var value T
		if err := json.Unmarshal(data, &value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

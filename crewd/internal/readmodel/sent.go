package readmodel

import (
	"slices"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/proto"
)

// putSent notes the repository that a run was given, unless its submitter has sent that since.
func putSent(tx *bbolt.Tx, run Run) error {
	if run.Lineage == "" || run.Plan == nil {
		return nil
	}
	sent := proto.SentRepository{Source: *run.Plan.Repos[0].Source, Author: run.Plan.Author, Sender: run.Submitter.Token, Run: run.ID, SentAt: run.StartedAt}
	key := []byte(string(sent.Sender) + "/" + sent.Project)
	known, _, err := get[proto.SentRepository](tx, bucketSent, key)
	switch {
	case err != nil || known.SentAt.After(sent.SentAt):
		return err
	case known.Commit == sent.Commit:
		sent.SentAt = known.SentAt
	}
	return put(tx, bucketSent, key, sent)
}

// SentRepositories returns the latest of each project that each token has sent, newest first. Retention may have deleted its commits.
func (s *Store) SentRepositories() (all []proto.SentRepository, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		return each(tx, bucketSent, func(_ string, sent proto.SentRepository) { all = append(all, sent) })
	})
	slices.SortStableFunc(all, func(a, b proto.SentRepository) int { return b.SentAt.Compare(a.SentAt) })
	return all, err
}

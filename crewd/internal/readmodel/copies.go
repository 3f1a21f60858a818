package readmodel

import (
	"bytes"
	"encoding/binary"
	"errors"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// Copies returns the first commits of an unfinished run, as far as the store has them. They lack a Seq.
//
// To find a subject's messages, JetStream loads every block between the first and
// the last. Without the copies, a restart would thus load all the output in between.
func (s *Store) Copies(id proto.RunID) (commits []eventlog.Commit, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		prefix, c := copyPrefix(id), tx.Bucket(bucketCopies).Cursor()
		for key, data := c.Seek(prefix); bytes.HasPrefix(key, prefix); key, data = c.Next() {
			position := eventlog.Position(binary.BigEndian.Uint64(key[len(prefix):]))
			commits = append(commits, eventlog.Commit{Head: eventlog.Head{Position: position}, Subject: eventlog.OfRun(id), Data: bytes.Clone(data)})
		}
		return nil
	})
	return commits, err
}

func copyPrefix(id proto.RunID) []byte { return []byte(id + "/") }

// putCopies passes over those of the runs that have ended since.
func putCopies(tx *bbolt.Tx, commits []eventlog.Commit, latest map[proto.RunID]*Run) (err error) {
	for _, c := range commits {
		if id, _ := c.Subject.Run(); latest[id] != nil && latest[id].Status == proto.RunRunning {
			err = errors.Join(err, tx.Bucket(bucketCopies).Put(binary.BigEndian.AppendUint64(copyPrefix(id), uint64(c.Position)), c.Data))
		}
	}
	return err
}

func deleteCopies(tx *bbolt.Tx, id proto.RunID) (err error) {
	prefix, bucket := copyPrefix(id), tx.Bucket(bucketCopies)
	var keys [][]byte // a cursor may skip keys after a deletion
	c := bucket.Cursor()
	for key, _ := c.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = c.Next() {
		keys = append(keys, bytes.Clone(key))
	}
	for _, key := range keys {
		err = errors.Join(err, bucket.Delete(key))
	}
	return err
}

package readmodel

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/proto"
)

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index.db")
	s, err := Open(path)
	if err == nil {
		err = errors.Join(s.db.Update(func(tx *bbolt.Tx) error {
			return tx.Bucket(bucketMeta).Put(keyCheckpoint, []byte(`{"format": 4}`))
		}), s.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "it has format 4") {
		t.Errorf("got %v", err)
	}
}

func TestEarlierFormatIsEmptiedForRebuilding(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index.db")
	s, err := Open(path)
	check(t, err)
	s.Update(Change{Position: 7, Runs: []Run{ended("a", "do", "ana")}, Seen: map[proto.DeviceID]time.Time{"laptop": noon}})
	check(t, s.Flush())
	check(t, errors.Join(s.db.Update(func(tx *bbolt.Tx) error { return put(tx, bucketMeta, keyCheckpoint, checkpoint{1, 7}) }), s.Close()))

	s, err = Open(path)
	check(t, err)
	defer s.Close()
	point, err := s.RestartPoint()
	check(t, err)
	if _, found, _ := s.EndedRun("a"); found || point.Position != 0 || !point.Seen["laptop"].Equal(noon) {
		t.Errorf("it has the run: %v, and restarts from %+v", found, point)
	}
}

package journal

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/proto"
)

func open(t *testing.T, path string) *Journal {
	t.Helper()
	j, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func TestWhatWasNotAcknowledgedSurvivesARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	j := open(t, path)
	attempt := func(task string) proto.AttemptID { return proto.AttemptID{Run: "run", Task: task, Number: 1} }
	begin := func(tasks ...string) []*proto.Assignment {
		var sent []proto.Assignment
		for _, task := range tasks {
			sent = append(sent, proto.Assignment{Attempt: attempt(task)})
		}
		fresh := j.Take(sent)
		if err := j.Begin(fresh); err != nil {
			t.Fatal(err)
		}
		return fresh
	}
	begin("delivered", "undelivered", "running")
	j.Post(proto.Report{Attempt: attempt("delivered"), Result: &proto.Result{}})
	batch, _ := j.Batch()
	j.Acknowledge(batch)
	j.Post(proto.Report{Attempt: attempt("undelivered"), Result: &proto.Result{}})
	id, serial := j.ID(), j.NextSerial()
	_ = j.Close()

	j = open(t, path)
	defer j.Close()
	batch, held := j.Batch()
	if got := fmt.Sprint(len(batch), batch[0].Attempt, held, j.Unfinished()[0].Attempt); got != "1 run/undelivered/1 1 run/running/1" {
		t.Errorf("got %s", got)
	}
	if again := begin("running", "undelivered"); len(again) > 0 || j.ID() != id || j.NextSerial() <= serial {
		t.Errorf("it would start %v again, or is not the same journal", again)
	}
}

func TestAnAttemptIsTakenOnceAndLetGoIfItCannotBeRecorded(t *testing.T) {
	j := open(t, filepath.Join(t.TempDir(), "journal.db"))
	sent := []proto.Assignment{{Attempt: proto.AttemptID{Run: "run", Task: "a", Number: 1}}}
	taken := j.Take(sent)
	if again := j.Take(sent); len(taken) != 1 || len(again) != 0 {
		t.Fatalf("it took %v, and then %v", taken, again)
	}
	_ = j.Close()
	if err := j.Begin(taken); err == nil || len(j.Holding()) > 0 {
		t.Errorf("got %v, and it holds %v", err, j.Holding())
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	j := open(t, path)
	_ = j.db.Update(func(tx *bbolt.Tx) error { return put(tx, bucketMeta, bucketMeta, meta{Format: format + 1}) })
	_ = j.Close()
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "upgrade ax") {
		t.Errorf("got %v", err)
	}
}

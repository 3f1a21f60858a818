package eventlog

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLog(t *testing.T) *Log {
	log, _ := serveLog(t, t.TempDir())
	return log
}

func serveLog(t *testing.T, dir string) (*Log, *server.Server) {
	s, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir})
	must(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	s.ReadyForConnections(time.Minute)
	conn, err := nats.Connect("", nats.InProcessServer(s))
	must(t, err)
	t.Cleanup(conn.Close)
	js, _ := jetstream.New(conn)
	_, err = js.CreateStream(t.Context(), Stream())
	must(t, err)
	log, err := Open(t.Context(), conn)
	must(t, err)
	return log, s
}

// skip is an event of a run's state that has about so many bytes.
func skip(run proto.RunID, bytes int) events.Event {
	return events.Event{Run: run, Task: "t", Payload: events.TaskSkipped{Reason: strings.Repeat("x", bytes)}}
}

func (l *Log) add(t *testing.T, batch ...events.Event) Head {
	t.Helper()
	head, err := l.Head(t.Context())
	must(t, err)
	commits, err := l.Append(t.Context(), head, batch)
	must(t, err)
	return commits[len(commits)-1].Head
}

func (l *Log) seqs(t *testing.T, subject Subject, after Position, head Head) (seqs []uint64) {
	t.Helper()
	for records, err := range l.Records(t.Context(), []Subject{subject}, after, head.Position) {
		must(t, err)
		for _, r := range records {
			seqs = append(seqs, r.Seq)
		}
	}
	return seqs
}

func TestWriterThatHasBeenReplacedIsFencedOut(t *testing.T) {
	log := newLog(t)
	stale := log.add(t, skip("a", 1))
	head := log.add(t, skip("b", 1))
	if _, err := log.Append(t.Context(), stale, []events.Event{skip("a", 1)}); err == nil {
		t.Error("it could write")
	}
	if now, _ := log.Head(t.Context()); now != head {
		t.Errorf("the log ends at %v, want %v", now, head)
	}
}

func TestCommitThatWasNeverFinishedIsPassedOver(t *testing.T) {
	log := newLog(t)
	log.add(t, skip("a", 1))
	torn := log.add(t, skip("a", 2*partBytes))
	must(t, log.stream.DeleteMsg(t.Context(), uint64(torn.Position)))
	// A crash leaves no gap in positions, so one more message stands in for the deleted one.
	_, err := log.js.PublishMsg(t.Context(), &nats.Msg{
		Subject: string(OfRun("a")), Data: []byte("half a li"), Header: nats.Header{headerSeq: {"1"}, headerPart: {"0"}, headerLast: {"1"}},
	})
	must(t, err)
	head := log.add(t, skip("a", 1))
	if got := log.seqs(t, OfRun("a"), 0, head); !slices.Equal(got, []uint64{1, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestLocateFindsEveryCursor(t *testing.T) {
	log := newLog(t)
	var head Head
	for i := range 12 {
		private := events.Event{Payload: events.InvitationClosed{}}
		head = log.add(t, skip("a", 1), private, skip("b", i%3*partBytes), skip("a", 1))
	}
	for after := range head.Seq {
		at, err := log.Locate(t.Context(), after, head)
		must(t, err)
		seqs := slices.DeleteFunc(log.seqs(t, All, at, Head{Position: min(at+5, head.Position)}), func(seq uint64) bool { return seq == 0 })
		if i := slices.Index(seqs, after+1); i < 0 || i > 1 {
			t.Errorf("after %d, reading starts with %v", after, seqs)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	log := newLog(t)
	config := log.stream.CachedInfo().Config
	config.Metadata[formatKey] = "5"
	_, err := log.js.UpdateStream(t.Context(), config)
	must(t, err)
	if _, err := Open(t.Context(), log.conn); err == nil || !strings.Contains(err.Error(), "upgrade axcrew") {
		t.Errorf("got %v", err)
	}
}

func TestMarksFollowTheirRunsAndOnlyTheLastIsKept(t *testing.T) {
	log := newLog(t)
	mark := func(name string, seq uint64) events.Event {
		return events.Event{Payload: events.NotifierMoved{Name: name, Seq: seq}}
	}
	commits, err := log.Append(t.Context(), Head{}, []events.Event{mark("quiet", 1), skip("a", 1)})
	if must(t, err); commits[0].Subject != OfRun("a") {
		t.Errorf("%s was written before the run", commits[0].Subject)
	}
	var head Head
	for seq := range uint64(100) {
		head = log.add(t, mark("busy", seq))
	}
	must(t, log.PurgeMarks(t.Context()))
	var left []events.Payload
	for e, err := range log.Events(t.Context(), head.Position, Marks) {
		must(t, err)
		left = append(left, e.Payload)
	}
	if want := []events.Payload{mark("quiet", 1).Payload, mark("busy", 99).Payload}; !slices.Equal(left, want) {
		t.Errorf("got %v, want %v", left, want)
	}
}

func TestCommitsOfManyRunsAreWrittenInOrderAndFenced(t *testing.T) {
	log := newLog(t)
	stale := log.add(t, skip("a", 1))
	var batch []events.Event
	var want []uint64
	for i := range maxBatch + minBatch + 3 {
		batch, want = append(batch, skip(proto.RunID(strconv.Itoa(i)), 1)), append(want, uint64(i+2))
	}
	batch[5] = skip("5", 2*partBytes)
	head := log.add(t, batch...)
	if got := log.seqs(t, All, stale.Position, head); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := log.seqs(t, OfRun("5"), 0, head); !slices.Equal(got, []uint64{7}) {
		t.Errorf("the large commit has %v", got)
	}
	if _, err := log.Append(t.Context(), stale, batch[10:50]); err == nil {
		t.Error("a writer that has been replaced could write")
	}
	if now, _ := log.Head(t.Context()); now != head {
		t.Errorf("the log ends at %v, want %v", now, head)
	}
}

// A commit that is cut short has only its first subjects.
func TestDeletionIsWrittenAfterWhatIsKeptOfItsRuns(t *testing.T) {
	drafts := group([]events.Event{{Payload: events.HorizonMoved{}}, {Payload: events.ResourceSaved{}}}, unknown)
	if drafts[0].subject != Crew || drafts[1].subject != Horizon {
		t.Errorf("%s is written before %s", drafts[0].subject, drafts[1].subject)
	}
}

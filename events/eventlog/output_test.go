package eventlog

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func output(task string, serial proto.Serial, bytes int) events.Event {
	return events.Event{Run: "a", Task: task, Attempt: 1, Serial: serial, Payload: events.TaskOutput{Text: strings.Repeat("x", bytes)}}
}

func usage(task string, serial proto.Serial) events.Event {
	return events.Event{Run: "a", Task: task, Attempt: 1, Serial: serial, Payload: events.AgentUsage{}}
}

func TestLittleOutputCostsNoFurtherMessage(t *testing.T) {
	for want, batch := range map[string][]events.Event{
		"log.run.a":                {output("t", 1, 100), usage("t", 2), output("u", 1, 100)},
		string(OutputOf("a", "t")): {output("t", 1, 100), output("t", 2, 100)},
	} {
		if drafts := group(batch, unknown); len(drafts) != 1 || string(drafts[0].subject) != want {
			t.Errorf("got %d commits, the first in %s; want one in %s", len(drafts), drafts[0].subject, want)
		}
	}
	for total, want := range map[int]int{100: 1, 100 + carriedBytes: 2} {
		if got := len(group([]events.Event{output("t", 1, 100), output("u", 1, 100)}, func(proto.AttemptID) int { return total })); got != want {
			t.Errorf("two tasks that have each sent %d bytes take %d commits, want %d", total, got, want)
		}
	}
}

func TestEachTasksEventsKeepTheirOrder(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var batch []events.Event
		for serial := range proto.Serial(random.IntN(30) + 1) {
			task := fmt.Sprint("t", random.IntN(4))
			batch = append(batch, []events.Event{
				output(task, serial, 10), output(task, serial, 20_000), usage(task, serial), {Run: "a", Serial: serial, Payload: events.RunRestored{}},
			}[random.IntN(4)])
		}
		var written []events.Event
		for _, d := range group(batch, unknown) {
			written = append(written, d.events...)
		}
		// Only output may move, and only past the events of other tasks.
		for _, task := range []string{"t0", "t1", "t2", "t3", "all but output"} {
			serials := func(all []events.Event) (serials []proto.Serial) {
				for _, e := range all {
					if _, isOutput := outputSize(e); e.Task == task || e.Task == "" || task == "all but output" && !isOutput {
						serials = append(serials, e.Serial)
					}
				}
				return serials
			}
			if got, want := serials(written), serials(batch); !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s has %v, want %v", seed, task, got, want)
			}
		}
	}
}

func TestRunIsReadWithoutItsOutputOrWithAllOfIt(t *testing.T) {
	log := newLog(t)
	log.add(t, usage("apart", 1), output("carried", 1, 50_000), output("torn", 1, 50_000))
	head := log.add(t, skip("b", 1))
	_, err := log.AppendCounting(t.Context(), head, []events.Event{output("apart", 2, 2*partBytes)}, func(proto.AttemptID) int { return 7000 })
	must(t, err)
	log.add(t, usage("carried", 2), output("carried", 3, 10))
	for range 40 { // parts of commits that crashes cut short
		_, err = log.js.PublishMsg(t.Context(), &nats.Msg{
			Subject: string(OutputOf("a", "torn")), Data: []byte("half a li"), Header: nats.Header{headerSeq: {"7"}, headerPart: {"0"}, headerLast: {"1"}},
		})
		must(t, err)
	}
	head = log.add(t, usage("silent", 1))

	reader := log.ReadRun("a", head.Position)
	for e, err := range reader.Events(log.Commits(t.Context(), OfRun("a"), 0, head.Position)) {
		if must(t, err); e.Kind() != "agent.usage" {
			t.Errorf("it decoded %s", e.Kind())
		}
	}
	got, err := reader.Progress(t.Context(), []string{"apart", "carried", "torn", "silent"})
	must(t, err)
	if want := (map[string]Progress{"apart": {5, 1, 2, 7000}, "carried": {7, 1, 3, 0}, "torn": {2, 1, 1, 0}, "silent": {}}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	var seqs []uint64
	for e, err := range log.Events(t.Context(), head.Position, WholeRun("a")...) {
		must(t, err)
		seqs = append(seqs, e.Seq)
	}
	if !slices.Equal(seqs, []uint64{1, 2, 3, 5, 6, 7, 8}) {
		t.Errorf("the whole run has %v", seqs)
	}
}

func TestMuchOutputIsStoredCompressed(t *testing.T) {
	log := newLog(t)
	head := log.add(t, output("t", 1, 2*partBytes))
	size, err := log.Size(t.Context())
	must(t, err)
	var read []events.Event
	for c, err := range log.Commits(t.Context(), All, 0, head.Position) {
		must(t, err)
		if c.Stored == 0 || c.Stored > int(size) || size > partBytes/10 {
			t.Errorf("the commit takes %d of the log's %d bytes", c.Stored, size)
		}
		read, err = c.Events()
		must(t, err)
	}
	if len(read) != 1 || read[0].Payload.(events.TaskOutput).Text != strings.Repeat("x", 2*partBytes) {
		t.Errorf("it came back changed, as %d events", len(read))
	}
}

func TestPurgeTakesARunsOutputAndNoOthers(t *testing.T) {
	log := newLog(t)
	kept := output("t", 1, 1)
	kept.Run = "b"
	for _, e := range []events.Event{skip("a", 1), output("t", 1, 1), skip("b", 1), kept, output("u", 1, 1)} {
		log.add(t, e)
	}
	head := log.add(t, events.Event{Payload: events.DeviceOnline{}})
	must(t, log.PurgeRuns(t.Context(), []proto.RunID{"a"}, nil))
	if got := log.seqs(t, All, 0, head); !slices.Equal(got, []uint64{3, 4, 6}) {
		t.Errorf("got %v", got)
	}
}

func TestUpgradeCanBeRepeatedFromAnyPoint(t *testing.T) {
	for _, found := range []string{"1", "2", "3"} { // before its first step, and between the two
		log := newLog(t)
		before := log.add(t, skip("a", 1))
		config := Stream()
		config.Metadata[formatKey] = found
		_, err := log.js.UpdateStream(t.Context(), config)
		must(t, err)
		for _, want := range []bool{true, false} {
			log, err = Open(t.Context(), log.conn)
			must(t, err)
			if moved, err := log.Upgrade(t.Context()); err != nil || moved != want {
				t.Fatalf("from format %s: moved is %v, %v", found, moved, err)
			}
		}
		if _, err := log.Append(t.Context(), before, []events.Event{skip("a", 1)}); err == nil {
			t.Error("a writer from before the upgrade could write")
		}
		got := log.seqs(t, All, 0, log.add(t, skip("a", 1)))
		if now := log.stream.CachedInfo().Config.Metadata[formatKey]; now != format || !slices.Equal(got, []uint64{1, 2}) {
			t.Errorf("the log has format %s and the events %v", now, got)
		}
	}
}

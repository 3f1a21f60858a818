package eventlog

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/axcrew/axcrew/proto"
)

func TestPartThatCannotBeReadIsNotTakenForAbsent(t *testing.T) {
	dir := t.TempDir()
	log, server := serveLog(t, dir)
	noise := make([]byte, partBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	fillBlock := func() {
		for range 12 {
			_, err := log.js.PublishMsg(t.Context(), &nats.Msg{Subject: string(OfRun("filler")), Data: noise})
			must(t, err)
		}
	}
	log.add(t, skip("begun", 1))
	fillBlock()
	log.add(t, skip("begun", 1), skip("within", 1))
	fillBlock()
	fillBlock()
	head := log.add(t, skip("after", 1))
	server.Shutdown() // which empties its caches
	server.WaitForShutdown()
	time.Sleep(duplicateWindow) // a start reads whatever is younger

	log, _ = serveLog(t, dir)
	block := filepath.Join(dir, "jetstream/$G/streams", StreamName, "msgs/2.blk")
	must(t, os.Rename(block, block+".aside"))
	must(t, os.Mkdir(block, 0o700))
	if found, err := log.Has(t.Context(), OfRun("within")); proto.CodeOf(err) != proto.CodeUnavailable {
		t.Errorf("a run that is there was found: %v, with the error %v", found, err)
	}
	if found, err := log.Has(t.Context(), OfRun("never")); found || err != nil {
		t.Errorf("a run that is not there was found: %v, with the error %v", found, err)
	}
	for _, run := range []proto.RunID{"begun", "within"} {
		if size, err := log.SizeOfRun(t.Context(), run, head.Position); err == nil {
			t.Errorf("%s was read to its end, in %d bytes", run, size)
		}
	}

	must(t, os.Remove(block))
	must(t, os.Rename(block+".aside", block))
	if got := log.seqs(t, OfRun("begun"), 0, head); len(got) != 2 {
		t.Errorf("once it can be read again, it has %v", got)
	}
}

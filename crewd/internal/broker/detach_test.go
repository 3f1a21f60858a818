package broker

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, try func(context.Context) error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		err := try(ctx)
		cancel()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// startPair starts a cluster of two with a log, and returns one node and its folder.
func startPair(t *testing.T) (node *Broker, dir string) {
	certificate, _, err := pairing.Certificate(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	address := func(i int) string { return fmt.Sprintf("127.0.0.1:%d", 12000+2*(os.Getpid()%3000)+i) }
	for i := range 2 {
		dir = t.TempDir()
		node = must(Start(dir, &Cluster{
			Name: "test", Server: address(i), Listen: address(i), Self: address(i), Others: []string{address(1 - i)}, Certificate: certificate,
		}, nil, quiet))
		started := node
		t.Cleanup(func() { _ = started.Close() })
	}
	eventually(t, func(ctx context.Context) error { return node.Create(ctx, 2, eventlog.Stream()) })
	return node, dir
}

func commitsOf(t *testing.T, b *Broker) (all []string) {
	log := must(eventlog.Open(t.Context(), b.Log))
	for c, err := range log.Commits(t.Context(), eventlog.All, 0, must(log.Head(t.Context())).Position) {
		all = append(all, fmt.Sprint(must(c, err).Head, c.Subject, string(c.Data)))
	}
	return all
}

func TestDetachedStreamHasAllThatIsInTheRaftLog(t *testing.T) {
	node, dir := startPair(t)
	ctx := t.Context()
	log := must(eventlog.Open(ctx, node.Log))
	stream := must(must(jetstream.New(node.Log)).Stream(ctx, eventlog.StreamName))
	write := func(runs, bytes int) {
		var batch []events.Event
		for i := range runs {
			batch = append(batch, events.Event{Run: proto.RunID(fmt.Sprint("run_", i)), Task: strings.Repeat("x", bytes), Payload: events.RunRestored{}})
		}
		must(log.Append(ctx, must(log.Head(ctx)), batch))
	}
	write(3, 1)
	eventually(t, func(context.Context) error {
		return node.server.JetStreamSnapshotStream(logAccount, eventlog.StreamName)
	})
	messages := filepath.Join("jetstream", logAccount, "streams", eventlog.StreamName, messagesDir)
	early := filepath.Join(t.TempDir(), "early")
	must(0, copyFiles(filepath.Join(dir, messages), early))

	write(40, 20_000) // an atomic batch, compressed
	write(1, 1<<20)   // a commit in parts
	must(0, stream.Purge(ctx, jetstream.WithPurgeSubject(string(eventlog.OfRun("run_1")))))
	if _, err := log.Append(ctx, eventlog.Head{}, []events.Event{{Payload: events.StillLeading{}}}); err == nil {
		t.Fatal("a writer that is behind was not fenced out")
	}
	write(2, 1)
	want := commitsOf(t, node)

	// A node that is killed may be left with any part of its stream. With less than its snapshot has, there is a gap.
	for left, wantWhole := range map[string]bool{filepath.Join(dir, messages): true, early: true, t.TempDir(): false} {
		killed, lone := t.TempDir(), t.TempDir()
		must(0, os.CopyFS(killed, os.DirFS(dir)))
		must(0, copyFiles(left, filepath.Join(killed, messages)))
		whole := must(Detach(ctx, killed, lone, quiet))
		b := must(Start(lone, nil, nil, quiet))
		got := commitsOf(t, b)
		_ = b.Close()
		if whole != wantWhole || whole && !slices.Equal(got, want) || !whole && len(got) > 0 {
			t.Errorf("from %s: %d of %d commits, whole: %t", left, len(got), len(want), whole)
		}
	}
}

package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

type outbox struct {
	full    bool
	printed []byte
}

func (o *outbox) Post(r proto.Report) { o.printed = append(o.printed, r.Output...) }
func (*outbox) Save() error           { return nil }
func (o *outbox) AwaitRoom() bool     { return !o.full }

func TestOutputThatFindsNoRoomLeavesAMarkerAndItsEnd(t *testing.T) {
	box := &outbox{}
	w := New(proto.AttemptID{}, box).Output(nil)
	write := func(letter string, n int) { _, _ = w.Write(bytes.Repeat([]byte(letter), n)) }
	write("a", chunkBytes)
	box.full = true
	write("b", 3*chunkBytes)
	write("c", tailBytes)
	box.full = false
	write("d", 1)
	_ = w.Close()
	want := fmt.Sprintf("%s\n[… %d bytes of output left out …]\n%sd", strings.Repeat("a", chunkBytes), 3*chunkBytes, strings.Repeat("c", tailBytes))
	if string(box.printed) != want {
		t.Errorf("got %d bytes, want %d", len(box.printed), len(want))
	}
}

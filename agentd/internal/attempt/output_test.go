package attempt

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/axcrew/axcrew/proto"
)

func TestOutputsAsScriptsWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"a=1\nb= two = 2 \na=3":                 "map[a:3 b: two = 2 ]",
		"\ufeffa=1\r\n\r\n名前=値\r\n":             "map[a:1 名前:値]",
		"notes<<END\nx=1\n\ny\nEND\nurl=a<<b\n": "map[notes:x=1\n\ny url:a<<b]",
		"a=1\njust words":                       "line 2 is not key=value",
		"a<<END\nx":                             `no closing line "END"`,
		"a=\xff":                                "UTF-8",
	} {
		outputs := map[string]string{}
		err := parseOutputs(text, outputs)
		if got := fmt.Sprint(outputs); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q and %v, want %q", text, got, err, want)
		}
	}
}

type outbox struct {
	full    bool
	printed []byte
}

func (o *outbox) Post(r proto.Report) { o.printed = append(o.printed, r.Output...) }
func (*outbox) Save() error           { return nil }
func (o *outbox) AwaitRoom() bool     { return !o.full }

func TestOutputThatFindsNoRoomLeavesAMarkerAndItsEnd(t *testing.T) {
	box := &outbox{}
	w := newOutput(&Attempt{Assignment: &proto.Assignment{}, device: &Device{Outbox: box}})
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

func TestCountdownStandsStillWhileAnythingPausesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, expired := time.Now(), make(chan time.Time)
		c := startCountdown(time.Minute, func() { expired <- time.Now() })
		time.Sleep(20 * time.Second)
		first, second := c.pause(), c.pause()
		time.Sleep(time.Hour)
		first()
		time.Sleep(time.Hour)
		second()
		if took := (<-expired).Sub(began); took != 2*time.Hour+time.Minute {
			t.Errorf("it expired after %s", took)
		}
	})
}

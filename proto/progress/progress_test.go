package progress

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyWhatIsOnItsWayIsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told []string
		ctx, stop := Watch(t.Context(), "Pulling", time.Second, func(line string) { told = append(told, line) })
		tick := func() { time.Sleep(time.Second); synctest.Wait() }
		tick()
		body := Reader(ctx, strings.NewReader(strings.Repeat("x", 5000)), 5000)
		_, _ = io.CopyN(io.Discard, body, 2000)
		tick()
		_ = body.Close()
		tick()
		_, _ = io.WriteString(Git(ctx), "Counting: 3, done.\nReceiving: 1%\rReceiving: 2%\r")
		tick()
		_, _ = io.WriteString(Git(ctx), "Receiving: 100%, done.\n")
		tick()
		stop()
		if want := []string{"Pulling: 2.0 kB of 5.0 kB", "Pulling: Receiving: 2%"}; !slices.Equal(told, want) {
			t.Errorf("got %q", told)
		}
	})
}

package crewcli

import (
	"bufio"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/events"
)

func TestTaskLogIsTheExactBytesOfOneAttempt(t *testing.T) {
	printed := []string{"first\n", "\xff\x00\r\n\x1b[2J##[x] no newline", "third"}
	for want, log := range map[string]taskLog{printed[1]: {attempt: 2}, printed[1] + printed[2]: {attempt: 2, andLater: true}} {
		var got strings.Builder
		log.w = bufio.NewWriter(&got)
		for i, text := range printed {
			log.Event(events.Event{Attempt: i + 1, Payload: events.Output([]byte(text))})
		}
		log.Close()
		if log.w.Flush(); got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	}
}

package secret

import (
	"errors"
	"io"
	"net"
	"os"
	"time"
)

// pause is how long a connection must be silent for its last bytes to be taken as the end of a message.
const pause = 100 * time.Millisecond

// CopyUntilSecret is for protocols that stars would corrupt. It copies until either side ends or a secret comes, and
// returns that one's name. What could start a secret is held back only for a pause, as the reader may be waiting for it.
func (m Matcher) CopyUntilSecret(to io.Writer, from net.Conn) (name string) {
	var window []byte
	for buffer, sent := make([]byte, 32<<10), 0; ; {
		var deadline time.Time
		if sent < len(window) {
			deadline = time.Now().Add(pause)
		}
		_ = from.SetReadDeadline(deadline) // If it is closed, the read says so.
		n, err := from.Read(buffer)
		window = append(window, buffer[:n]...)
		if found := m.matches(window, len(window)); len(found) > 0 {
			return found[0].name
		}
		open := m.undecided(window)
		upTo := max(open, sent)
		if err != nil {
			upTo = len(window)
		}
		if _, failed := to.Write(window[sent:upTo]); failed != nil || err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return ""
		}
		done := max(open-minWrapped, 0)
		window, sent = append(window[:0], window[done:]...), upTo-done
	}
}

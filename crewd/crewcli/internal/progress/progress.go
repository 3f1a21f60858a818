// Package progress shows a run as it happens: as plain lines, or as a live view on a terminal.
package progress

import (
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// View shows one run. One goroutine calls all of its methods.
type View interface {
	// Event takes the run's events, in order.
	Event(events.Event)
	// Explain takes a current picture of a run that has gone quiet, for the reasons in it.
	Explain(proto.Run)
	// Note shows a line of trusted text.
	Note(string)
	// Refresh is called when there is nothing more to take for now, and several times a second.
	Refresh()
	// Close shows what is left, and returns the first error in writing the run's output.
	Close() error
}

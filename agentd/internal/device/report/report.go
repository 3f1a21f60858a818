// Package report is an attempt's line to the gateway: its reports go out masked and bounded, and its orders come back.
package report

import (
	"fmt"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/proto"
)

// Outbox carries reports to the gateway.
type Outbox interface {
	Post(proto.Report)
	// AwaitRoom reports whether there is room for a report that could be done without.
	AwaitRoom() bool
	// Save returns once all that has been posted is on disk, or acknowledged.
	Save() error
}

// Reporter speaks for one attempt. It is safe for concurrent use, once Secrets has been set.
type Reporter struct {
	// Secrets finds what must not leave the device.
	Secrets secret.Matcher

	attempt proto.AttemptID
	outbox  Outbox

	mu    sync.Mutex
	order proto.Order
	// reordered is closed when order is replaced.
	reordered chan struct{}
}

// New returns the reporter of an attempt.
func New(attempt proto.AttemptID, outbox Outbox) *Reporter {
	return &Reporter{attempt: attempt, outbox: outbox, reordered: make(chan struct{})}
}

// Post sends a report as it is. The caller has masked it.
func (r *Reporter) Post(report proto.Report) {
	report.Attempt = r.attempt
	r.outbox.Post(report)
}

// Reason masks a text, and cuts it to what a result may carry.
func (r *Reporter) Reason(text string) string { return fmt.Sprintf("%.2000s", r.Secrets.Mask(text)) }

// Failure is an error that says how an attempt ended.
type Failure struct {
	Cause  proto.Cause
	Reason string
}

func (f Failure) Error() string { return f.Reason }

// Failf returns a [Failure] with a formatted reason.
func Failf(cause proto.Cause, format string, args ...any) error {
	return Failure{cause, fmt.Sprintf(format, args...)}
}

package journal

import (
	"context"
	"log/slog"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	// saveAfter is how long a report may wait for its acknowledgement in memory only.
	saveAfter = 20 * time.Millisecond
	// While reports are getting through, output waits for the outbox to fall below
	// busyBytes. While they are not, it piles up to fullBytes and is then dropped.
	busyBytes = 3 * (batchBytes + burstBytes) / 2
	fullBytes = 64 << 20
	// batchBytes fills a request. With one more report of the greatest size, all escaped, it still fits the link.
	batchBytes = 256 << 10
	// While requests take less than quickWithin, one has room for burstBytes more of output, which is never escaped.
	// The gateway's log still takes such a request with one flush.
	burstBytes  = 448 << 10
	quickWithin = 250 * time.Millisecond
)

// outbox holds the unacknowledged reports, in order. It is guarded by Journal.mu.
type outbox struct {
	reports []proto.Report
	bytes   int
	// flowing is whether the last request got through. drained is signalled when it or bytes changes.
	flowing bool
	drained *sync.Cond
	// batched is when the last batch was taken, and quick whether the last full one was soon acknowledged.
	batched time.Time
	quick   bool

	// Reports up to saved are on disk, unless they are up to acknowledged too.
	saved, acknowledged proto.Serial
	// released has the attempts that are no longer held, but are still on disk.
	released []proto.AttemptID
}

func (o *outbox) push(r proto.Report) { o.reports, o.bytes = append(o.reports, r), o.bytes+r.Size() }

// between returns the reports after one serial and up to another.
func (o *outbox) between(after, upTo proto.Serial) []proto.Report {
	end := func(serial proto.Serial) int {
		return sort.Search(len(o.reports), func(i int) bool { return o.reports[i].Serial > serial })
	}
	return o.reports[end(after):end(max(after, upTo))]
}

// Post adds a report to the outbox, however full that is.
func (j *Journal) Post(r proto.Report) {
	j.mu.Lock()
	j.serial++
	r.Serial = j.serial
	j.push(r)
	j.mu.Unlock()
	signal(j.posted)
	signal(j.unsaved)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Posted gets a signal when the outbox may have something new.
func (j *Journal) Posted() <-chan struct{} { return j.posted }

// AwaitRoom reports whether the outbox can take a report that could be done
// without. It waits only while the gateway is working the outbox down.
func (j *Journal) AwaitRoom() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.flowing && j.bytes > busyBytes {
		j.drained.Wait()
	}
	return j.bytes < fullBytes
}

// Batch returns the oldest reports, and how many attempts will still be held once those are acknowledged.
func (j *Journal) Batch() (reports []proto.Report, held int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	select {
	case <-j.posted: // Acknowledge signals again if any are left
	default:
	}
	n, held, burst := 0, len(j.held), 0
	if j.batched = time.Now(); j.quick {
		burst = burstBytes
	}
	for size := 0; n < len(j.reports) && size < batchBytes; n++ {
		spare := min(len(j.reports[n].Output), burst)
		size, burst = size+j.reports[n].Size()-spare, burst-spare
		if j.reports[n].Result != nil {
			held--
		}
	}
	return slices.Clone(j.reports[:n]), held
}

// Acknowledge drops a batch that the gateway has taken.
func (j *Journal) Acknowledge(batch []proto.Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	before := j.bytes
	for _, r := range batch {
		j.acknowledged, j.bytes = r.Serial, j.bytes-r.Size()
		if r.Result != nil {
			delete(j.held, r.Attempt)
			j.released = append(j.released, r.Attempt)
			signal(j.unsaved)
		}
	}
	if before-j.bytes >= batchBytes {
		j.quick = time.Since(j.batched) < quickWithin
	}
	clear(j.reports[:len(batch)])
	j.reports, j.flowing = j.reports[len(batch):], true
	j.drained.Broadcast()
	if len(j.reports) > 0 {
		signal(j.posted)
	}
}

// Stall says that reports are not getting through, so that nothing waits for them to.
func (j *Journal) Stall() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.flowing, j.quick = false, false
	j.drained.Broadcast()
}

// SaveOverdue writes the reports that linger to disk, until ctx ends.
func (j *Journal) SaveOverdue(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-j.unsaved:
		}
		upTo := j.NextSerial()
		if !sleep.For(ctx, saveAfter) {
			return
		}
		if err := j.saveUpTo(upTo); err != nil {
			log.Error("reports are in memory only", "error", err)
		}
	}
}

package device

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/proto"
)

const (
	retryPause = 500 * time.Millisecond
	// staleAfter is the age at which a reply's assignments may have gone to another device.
	staleAfter = 3 * proto.Heartbeat
	// farewell bounds the last reports of a daemon that is stopping. The rest wait for its next start.
	farewell = 2 * time.Second
)

// conversation is the daemon's side of the exchange with its gateway: one request at a time.
type conversation struct {
	*daemon
	// id is the request's Daemon.
	id        string
	needHello bool
	offer     proto.Offer
	offeredAt time.Time
	// interrupted has the attempts to resume once the gateway has had its say on them.
	interrupted []*attempt.Attempt
	// dropped gets the reason when attempts were taken, but could not be recorded. A hello asks for them again.
	dropped chan error
	// trouble is the last failure logged, or "" after a success.
	trouble   string
	connected bool
}

// keepUp syncs whenever there is something to say or hear. It returns nil when ctx ends.
func (c *conversation) keepUp(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		posted, pause := c.journal.Posted(), proto.Heartbeat
		var err error
		select {
		case err = <-c.dropped:
			c.needHello = true
		default:
			err = c.sync(ctx, false)
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, ErrRevoked), proto.CodeOf(err) == proto.CodeUnauthorized:
			return ErrRevoked
		case proto.CodeOf(err) == proto.CodeInvalid, proto.CodeOf(err) == proto.CodeGone:
			return err
		case err != nil:
			posted, pause = nil, retryPause
			c.noteTrouble(err)
		case c.needHello:
			continue
		case !c.connected:
			c.connected, c.trouble = true, ""
			c.log.Info("connected", "gateway", c.identity.URL, "as", c.Name, "slots", c.slots, "sandbox", c.offer.Sandbox)
		}
		timer.Reset(pause)
		select {
		case <-ctx.Done():
			return nil
		case <-posted:
		case <-c.link.Wake():
		case <-c.vacancies.wanted:
		case <-timer.C:
		}
	}
}

func (c *conversation) noteTrouble(err error) {
	c.journal.Stall()
	if c.connected = false; c.trouble != err.Error() {
		c.trouble = err.Error()
		c.log.Warn("out of touch with the gateway; tasks go on, and their reports wait", "gateway", c.identity.URL, "error", err)
	}
}

// sync sends one batch of reports with a claim for the free slots, and acts on the reply.
func (c *conversation) sync(ctx context.Context, stopping bool) error {
	c.reviewOffer()
	reports, held := c.journal.Batch()
	request := proto.Sync{Daemon: c.id, Serial: c.journal.NextSerial(), Reports: reports, Leaving: stopping && len(reports) == 0}
	if !stopping {
		request.Free = c.vacancies.grant(c.slots - held)
	}
	if c.needHello {
		request.Hello = &proto.Hello{
			Version: proto.Version, Features: proto.Features(),
			Journal: c.journal.ID(), Holding: c.journal.Holding(), Labels: c.Config.Crew.Labels, Offer: c.offer,
		}
	}

	// Unless all that follows works, the two sides may disagree on what the device holds.
	c.needHello = true
	sent := time.Now()
	reply, err := c.link.Sync(ctx, request)
	if err != nil || reply.NeedHello {
		return err
	}
	c.journal.Acknowledge(reports)
	c.obey(reply.Orders)
	c.nodes.Learn(reply.Nodes)
	if stopping || wallSince(sent) > staleAfter {
		return nil
	}
	c.needHello = false
	c.renewContact(sent)
	c.take(reply.Assignments)
	c.start(c.interrupted)
	c.interrupted = nil
	return nil
}

// take starts new attempts once they are on disk, which the next sync does not wait for.
func (c *conversation) take(assignments []proto.Assignment) {
	taken := c.journal.Take(assignments)
	if len(taken) == 0 {
		return
	}
	attempts := make([]*attempt.Attempt, len(taken))
	for i, assignment := range taken {
		attempts[i] = c.admit(assignment)
	}
	c.attempts.Go(func() {
		err := c.journal.Begin(taken)
		if err == nil {
			c.start(attempts)
			return
		}
		for _, a := range attempts {
			c.forget(a)
		}
		select {
		case c.dropped <- err:
		default:
		}
	})
}

// reviewOffer notices a new secret or a filling disk within a heartbeat.
func (c *conversation) reviewOffer() {
	if time.Since(c.offeredAt) < proto.Heartbeat/2 {
		return
	}
	offer := c.currentOffer()
	c.needHello = c.needHello || !reflect.DeepEqual(offer, c.offer)
	c.offer, c.offeredAt = offer, time.Now()
}

// leave delivers what it can, and tells the gateway not to wait for this device.
func (c *conversation) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, farewell)
	defer cancel()
	for {
		reports, _ := c.journal.Batch()
		if c.sync(ctx, true) != nil || len(reports) == 0 {
			return
		}
	}
}

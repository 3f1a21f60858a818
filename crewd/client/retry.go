package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	// moment is how long to try a gateway that has never been reached, and how long an outage goes unmentioned.
	moment = time.Second
	// retryInDoubtFor is for one that has never answered, but may have acted on a request, or be electing a leader.
	retryInDoubtFor = 40 * time.Second

	firstPause, longestPause = 25 * time.Millisecond, 2 * time.Second
)

// persist calls try until the gateway answers or its time is up. Unless the
// request is repeatable, it tries again only if nothing was sent, or the gateway says that it has done nothing.
func (c *Client) persist(ctx context.Context, repeatable bool, try func(context.Context) error) error {
	var sent atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	began, mentioned := time.Now(), c.OnOutage == nil
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := try(traced)
		switch code := proto.CodeOf(err); {
		case err == nil, code != "" && code != proto.CodeUnavailable:
			c.answered.Store(true)
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case code == "":
			err = c.unreachable(err)
		}

		refusal, refused := errors.AsType[*proto.Error](err)
		inDoubt := sent.Load() && !repeatable && (!refused || !refusal.NotBegun)
		limit := min(moment, c.RetryFor)
		switch {
		case errors.Is(err, pairing.ErrStalled) && inDoubt:
			return fmt.Errorf("%w\nThe gateway may have done what was asked. Look before you try again", err)
		case errors.Is(err, pairing.ErrUntrusted), errors.Is(err, http.ErrSchemeMismatch), inDoubt:
			return err
		case c.answered.Load():
			limit = c.RetryFor
		case sent.Load():
			limit = min(retryInDoubtFor, c.RetryFor)
		}
		if time.Since(began)+pause > limit {
			return err
		}
		if !mentioned && time.Since(began) > moment {
			mentioned = true
			c.OnOutage(err)
		}
		// Jitter keeps a restarted gateway's clients from all arriving at once.
		if !sleep.For(ctx, pause/2+rand.N(pause/2)) {
			return ctx.Err()
		}
	}
}

func (c *Client) unreachable(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return fmt.Errorf("%w at %s: %w", ErrUnreachable, c.url, err)
}

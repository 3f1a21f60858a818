package attempt

import (
	"context"
	"fmt"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/signin"
	"github.com/axcrew/axcrew/proto"
)

const signInInterval, signInTimeout = time.Second, 5 * time.Second

// lendFiles gives an outside agent copies of its files, and keeps their sign-ins in step with the
// owner's until stop is called, which must come after the agent's end. An unconfined task has the real home.
func (a *Attempt) lendFiles(ctx context.Context) (stop func(), err error) {
	if a.Task.Sandbox == proto.SandboxNone {
		return func() {}, nil
	}
	var copies []*signin.Copy
	for i, name := range a.grant.Files {
		c, err := signin.Lend(ctx, a.box, name, []byte(a.grant.files[i]))
		if err != nil {
			return nil, err
		}
		copies = append(copies, c)
	}
	return beside(context.WithoutCancel(ctx), func(working context.Context) {
		for tick, last := time.Tick(signInInterval), false; !last; {
			select {
			case <-tick:
			case <-working.Done():
				last = true
			}
			ctx, cancel := context.WithTimeout(context.WithoutCancel(working), signInTimeout)
			for _, c := range copies {
				if err := c.Sync(ctx); err != nil && last {
					fmt.Fprintf(a.output, "ax: a renewed sign-in, if there was one, could not be saved: %v\n", err)
				}
			}
			cancel()
		}
	}), nil
}

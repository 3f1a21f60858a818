package attempt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/agentd/internal/device/signin"
	"github.com/axcrew/axcrew/proto"
)

const signInInterval, signInTimeout = time.Second, 5 * time.Second

// lendFiles gives an outside agent copies of its files, and keeps their sign-ins in step with the
// owner's, and masked, until stop is called, which must come after the agent's end. An unconfined task has the real home.
func (a *Attempt) lendFiles(ctx context.Context) (stop func(), err error) {
	var copies []*signin.Copy
	for i, name := range a.grant.Files {
		if a.Task.Sandbox == proto.SandboxNone {
			break
		}
		c, err := signin.Lend(ctx, a.box, name, []byte(a.grant.files[i]))
		if err != nil {
			return nil, err
		}
		copies = append(copies, c)
	}
	masked := slices.Clone(a.grant.hidden)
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
			masked = a.maskRenewed(masked)
		}
	}), nil
}

// maskRenewed masks the tokens that the owner's files have gained, and adds them to the list of those that are masked.
func (a *Attempt) maskRenewed(masked []string) []string {
	const most, longest = 1000, 16 << 10 // The agent decides how often it renews, and to what.
	now, _ := a.readGrant()              // A file that is missing has no new tokens.
	for _, token := range now.hidden {
		if len(masked) < len(a.grant.hidden)+most && len(token) <= longest && !slices.Contains(masked, token) {
			masked = append(masked, token)
			a.reporter.Secrets.Add(a.credential(token))
		}
	}
	return masked
}

func (a *Attempt) credential(text string) secret.Value {
	return secret.Value{Name: "a credential of the agent " + a.Task.Agent, Text: text}
}

package outside

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/signin"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

const signInInterval, signInTimeout = time.Second, 5 * time.Second

// A home is a sandbox whose commands have the agent's home as theirs.
type home struct {
	sandbox.Sandbox
	// private is false if it is the owner's own, which is given nothing.
	private bool
	// dir is set if it is not that of the sandbox, and env then leads the agent to it.
	dir string
	env []string
}

// openHome makes a folder for an unconfined agent whose settings would replace its owner's.
func (g *Grant) openHome(job Job) (h home, err error) {
	h = home{Sandbox: job.Box, private: !job.Unconfined}
	if job.Unconfined && g.builtIn.settings != nil {
		h.dir, err = os.MkdirTemp(g.settings.Home, "agent-")
		h.private, h.env = true, []string{g.builtIn.homeEnv(h.dir)}
	}
	return h, err
}

func (h home) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Exit, error) {
	if h.dir != "" {
		cmd.Env = append(cmd.Env, "HOME="+h.dir)
	}
	return h.Sandbox.Run(ctx, cmd)
}

func (h home) remove() { _ = os.RemoveAll(h.dir) }

// furnish puts the agent's settings and copies of its files in its home. It keeps their sign-ins in step
// with the owner's, and masked, until stop is called, which must come after the agent's end.
func (g *Grant) furnish(ctx context.Context, h home, way access, job Job) (stop func(), err error) {
	if g.builtIn.settings != nil {
		name, content := g.builtIn.settings(way)
		if err := signin.Put(ctx, h, name, []byte(content)); err != nil {
			return nil, err
		}
	}
	var copies []*signin.Copy
	for i, name := range g.Files {
		if !h.private {
			break
		}
		c, err := signin.Lend(ctx, h, name, g.files[i])
		if err != nil {
			return nil, err
		}
		copies = append(copies, c)
	}
	var syncing sync.WaitGroup
	stopped, known := make(chan struct{}), slices.Clone(g.Secrets)
	syncing.Go(func() {
		for tick, last := time.Tick(signInInterval), len(g.Files) == 0; !last; {
			select {
			case <-tick:
			case <-stopped:
				last = true
			}
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), signInTimeout)
			for _, c := range copies {
				if err := c.Sync(ctx); err != nil && last {
					fmt.Fprintf(job.Log, "ax: a renewed sign-in, if there was one, could not be saved: %v\n", err)
				}
			}
			cancel()
			known = g.announceRenewed(known, job.Renewed)
		}
	})
	return func() {
		close(stopped)
		syncing.Wait()
	}, nil
}

// announceRenewed tells of the tokens that the owner's files have gained, and adds them to those that are known.
func (g *Grant) announceRenewed(known []string, tell func(string)) []string {
	const most, longest = 1000, 16 << 10 // The agent decides how often it renews, and to what.
	for _, name := range g.Files {
		data, _ := readOwn(name) // A file that is missing has no new tokens.
		for _, token := range tokenLike().FindAllString(string(data), -1) {
			if len(known) < len(g.Secrets)+most && len(token) <= longest && !slices.Contains(known, token) {
				known = append(known, strings.Clone(token))
				tell(token)
			}
		}
	}
	return known
}

package workspace

import (
	"context"
	"path"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// A Fault is why an agent's work is not done. The agent is told the
// complaint, and if it has no repairs left, the attempt ends with the failure.
type Fault struct {
	Complaint string
	Failure   error
}

// Inspect looks at the files as they are now: whether any is protected, in conflict, or could not be handed on.
func (ws *Workspace) Inspect(ctx context.Context, box sandbox.Remote) (*Fault, error) {
	if len(ws.checkouts)+len(ws.fingerprints) == 0 {
		return nil, nil
	}
	if err := box.Collect(ctx); err != nil {
		return nil, err
	}
	var touched, marked, ignored, obstacles, advice []string
	for _, c := range ws.checkouts {
		unmerged := c.Conflicts
		err := c.draft(ctx, "", false, func(d *draft.Draft) error {
			unmerged = d.Unmerged
			for _, name := range d.Changed {
				touched = append(touched, path.Join(c.target, name))
			}
			for _, w := range d.Withheld {
				obstacles, advice = append(obstacles, c.describe(w)), append(advice, c.describe(w)+". "+w.Repair)
			}
			return nil
		})
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			obstacles, advice = append(obstacles, err.Error()), append(advice, ws.reporter.Secrets.Mask(err.Error()))
		}
		withMarkers, untouched := c.unresolved(unmerged)
		marked, ignored = append(marked, withMarkers...), append(ignored, untouched...)
	}
	switch changed := ws.violations(touched); {
	case len(changed) > 0:
		return &Fault{
			"You may not change these files: " + commits.Some(changed) + ". Put them back as they were, and do the work without changing them.",
			report.Failf(proto.CauseCheck, "the agent changed the protected %s. To allow that, set protect", commits.Some(changed)),
		}, nil
	case len(marked) > 0:
		return &Fault{"These files still have conflict markers: " + commits.Some(marked), leftConflicts(marked)}, nil
	case len(ignored) > 0:
		return &Fault{"These files are still in conflict: " + commits.Some(ignored) + ". " + unmarkedAdvice, leftConflicts(ignored)}, nil
	case len(obstacles) > 0 && !ws.Task.NoCommit:
		const most = 20
		return &Fault{
			"Some of it cannot be committed:\n- " + strings.Join(advice[:min(len(advice), most)], "\n- "),
			report.Failf(proto.CauseOutput, "%s", someOf(obstacles)),
		}, nil
	}
	return nil, nil
}

func leftConflicts(files []string) error {
	return report.Failf(proto.CauseConflict, "the agent left conflicts in %s", commits.Some(files))
}

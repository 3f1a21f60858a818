package resources

import (
	"cmp"
	"context"

	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/proto"
)

// Files of more than largeFile bytes are read one at a time, since each can take a lot of memory.
const largeFile = 256 << 10

// AwaitPlanning waits for the turn to read a file of manifests. The caller calls done once it has let go of the result.
func (s *Store) AwaitPlanning(ctx context.Context, fileBytes int) (done func(), err error) {
	if fileBytes <= largeFile {
		return func() {}, nil
	}
	select {
	case s.planning <- struct{}{}:
		return func() { <-s.planning }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Planned is a transaction that is given a plan, or the reason why there is none.
type Planned func(tx *scheduler.Tx, plan *proto.Plan, unplanned error) error

// WithPlan plans a workflow as it is saved now, and then runs a transaction.
func (s *Store) WithPlan(ctx context.Context, name string, args manifest.Arguments, decide Planned) error {
	saved := s.Catalog()
	workflow, missing := saved.Get(proto.Ref{Kind: proto.KindWorkflow, Atespace: args.Atespace, Name: name})
	done, err := s.AwaitPlanning(ctx, len(workflow.Source))
	if err != nil {
		return err
	}
	defer done()
	var plan *proto.Plan
	unplanned := cmp.Or(s.parts.Room(), missing)
	if args.Saved = saved; unplanned == nil {
		plan, _, unplanned = manifest.Plan(name, []byte(workflow.Source), args)
	}
	return s.parts.Scheduler.Do(ctx, func(tx *scheduler.Tx) error { return decide(tx, plan, unplanned) })
}

package api

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

// mostMeanings is how many things an ambiguous name is said to stand for.
const mostMeanings = 10

// meaning is one thing that a short name could stand for.
type meaning struct{ id, about string }

func runMeaning(r proto.RunSummary) meaning {
	return meaning{string(r.ID), fmt.Sprintf("%s, %s, started %s", cmp.Or(r.Title, r.Workflow), r.Status, r.StartedAt.Format(time.RFC3339))}
}

func approvalMeaning(a proto.Approval) meaning {
	return meaning{string(a.RequestID), fmt.Sprintf("%s/%s, %s: %s", a.RunID, a.TaskID, a.Status, proto.Glance(a.Title))}
}

func (s *server) routeIDs() {
	handle(s, route{pattern: "GET /api/ids/{name}", id: "findID", summary: "Find the run or approval that the start of an ID, or last, stands for", right: access.Read},
		func(ctx context.Context, in *struct {
			Name string       `path:"name" maxLength:"256"`
			Kind proto.IDKind `query:"kind" enum:"run_,req_" doc:"The default is either, and a run for last."`
		}) (*body[proto.Named], error) {
			find := s.startingWith
			if in.Name == proto.Last {
				find = s.latest
			}
			meanings, err := find(ctx, in.Name, in.Kind)
			if err != nil {
				return nil, err
			}
			if len(meanings) > 1 {
				return nil, ambiguous(in.Name, meanings)
			}
			return reply(proto.Named{ID: meanings[0].id}, nil)
		})
}

// latest returns the caller's latest run, or the approvals that it waits for. It finds at least one, or fails.
func (s *server) latest(ctx context.Context, _ string, kind proto.IDKind) (meanings []meaning, err error) {
	run, found, err := s.Index.LatestRunOf(actor(ctx).Token)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, proto.Errorf(proto.CodeNotFound, "last is your latest run, and this token has started none").WithHint("List everyone's with: axcrew get runs")
	case kind != proto.ApprovalIDs:
		return []meaning{runMeaning(run)}, nil
	}
	pending, err := s.Scheduler.PendingApprovals(ctx)
	for _, a := range pending {
		if a.RunID == run.ID {
			meanings = append(meanings, approvalMeaning(a))
		}
	}
	if err == nil && len(meanings) == 0 {
		err = proto.Errorf(proto.CodeNotFound, "your latest run, %s, waits for no approval", run.ID).WithHint("List them with: axcrew get approvals")
	}
	return meanings, err
}

// startingWith returns what has an ID that starts with name. It finds at least one, or fails.
func (s *server) startingWith(_ context.Context, name string, kind proto.IDKind) (meanings []meaning, err error) {
	said := proto.KindOfID(name)
	digits := name[len(said):]
	seeks := func(k proto.IDKind) bool { return digits != "" && cmp.Or(kind, k) == k && cmp.Or(said, k) == k }
	if seeks(proto.RunIDs) {
		runs, err := s.Index.RunsStarting(string(proto.RunIDs)+digits, mostMeanings+1)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			meanings = append(meanings, runMeaning(run))
		}
	}
	if seeks(proto.ApprovalIDs) {
		approvals, err := s.Index.ApprovalsStarting(string(proto.ApprovalIDs)+digits, mostMeanings+1)
		if err != nil {
			return nil, err
		}
		for _, a := range approvals {
			meanings = append(meanings, approvalMeaning(a))
		}
	}
	switch sought := cmp.Or(kind, said); {
	case len(meanings) > 0:
		return meanings, nil
	case sought == proto.ApprovalIDs:
		return nil, proto.Errorf(proto.CodeNotFound, "there is no approval %q", name).WithHint("List them with: axcrew get approvals")
	}
	return nil, proto.Errorf(proto.CodeNotFound, "there is no run %q", name).WithHint("List them with: axcrew get runs")
}

func ambiguous(name string, meanings []meaning) error {
	var list strings.Builder
	for _, m := range meanings[:min(len(meanings), mostMeanings)] {
		fmt.Fprintf(&list, "\n  %s  %s", m.id, m.about)
	}
	if len(meanings) > mostMeanings {
		list.WriteString("\n  and more")
	}
	return proto.Errorf(proto.CodeInvalid, "%q could mean any of these:%s", name, &list).WithHint("Give enough of the ID to tell them apart.")
}

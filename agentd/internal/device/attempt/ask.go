package attempt

import (
	"context"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/proto"
)

// ask puts a request to the crew's people and waits for its resolution, which
// a resumed attempt may find is already there. The wait does not count towards the timeout.
func (a *Attempt) ask(ctx context.Context, key string, ask proto.Ask) (proto.Resolution, error) {
	ask.Title, ask.Detail, ask.Diff = a.reporter.Secrets.Mask(ask.Title), a.reporter.Secrets.Mask(ask.Detail), a.reporter.Secrets.Mask(ask.Diff)
	ask.Arguments, ask.Choices = a.reporter.Secrets.MaskJSON(ask.Arguments), slices.Clone(ask.Choices)
	for i, choice := range ask.Choices {
		ask.Choices[i] = a.reporter.Secrets.Mask(choice)
	}
	if ask.Size() > proto.MaxReportBytes {
		return proto.Resolution{Status: proto.ApprovalDenied, Reason: "This is too large to be shown for approval. Do it in smaller steps."}, nil
	}
	defer a.clock.Load().pause()()
	id := a.Attempt.RequestID(key)
	answers := func(r proto.Resolution) bool { return r.RequestID == id }
	order, err := a.reporter.Await(ctx, proto.Report{Request: &proto.Request{Key: key, Ask: ask}}, func(order proto.Order) bool { return slices.ContainsFunc(order.Resolutions, answers) })
	if err != nil {
		return proto.Resolution{}, err
	}
	return order.Resolutions[slices.IndexFunc(order.Resolutions, answers)], nil
}

const expired = "Nobody answered, and the request expired."

func (a *Attempt) approve(ctx context.Context, call agent.Approval) (proto.Answer, error) {
	r, err := a.ask(ctx, call.Key, call.Ask)
	switch r.Status {
	case proto.ApprovalAllowed:
		return proto.Answer{Option: r.Option}, nil
	case proto.ApprovalExpired:
		return proto.Answer{Option: proto.RejectOnce, Reason: expired}, nil
	default:
		return proto.Answer{Option: proto.RejectOnce, Reason: r.Reason}, err
	}
}

func (a *Attempt) question(ctx context.Context, q agent.Question) (string, error) {
	r, err := a.ask(ctx, q.Key, proto.Ask{Kind: proto.AskQuestion, Title: q.Text, Choices: q.Options})
	switch r.Status {
	case proto.ApprovalAllowed:
		return r.Text, nil
	case proto.ApprovalExpired:
		return expired, nil
	default:
		return "The user declined to answer. " + r.Reason, err
	}
}

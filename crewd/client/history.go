package client

import (
	"context"
	"iter"
	"strconv"

	"github.com/axcrew/axcrew/proto"
)

// RunFilter selects runs. An empty field selects all.
type RunFilter struct {
	Status   proto.RunStatus
	Workflow string
	// Words must each be in a run's ID, workflow, title, parameters or prompts.
	Words string
	// Mine selects those that were started under the token's name, and Waiting those that wait for an answer which it may give.
	Mine, Waiting bool
}

// Runs lists runs, newest first.
func (c *Client) Runs(ctx context.Context, f RunFilter) iter.Seq2[proto.RunSummary, error] {
	query := queryOf("status", string(f.Status), "workflow", f.Workflow, "q", f.Words)
	if f.Mine {
		query.Set("mine", "true")
	}
	if f.Waiting {
		query.Set("waiting", "true")
	}
	return list[proto.RunSummary](ctx, c, "/api/runs", query)
}

// WorkflowsRun lists the names of the workflows that have runs, whether or not they are saved.
func (c *Client) WorkflowsRun(ctx context.Context) iter.Seq2[string, error] {
	return list[string](ctx, c, "/api/history/workflows", queryOf())
}

// Repositories lists those that the token has sent, newest first.
func (c *Client) Repositories(ctx context.Context) iter.Seq2[proto.SentRepository, error] {
	return list[proto.SentRepository](ctx, c, "/api/repositories", queryOf())
}

// Spending adds up what agents have spent on the last few days of a time zone, such as Europe/Berlin.
func (c *Client) Spending(ctx context.Context, days int, zone string) (proto.Spending, error) {
	return get[proto.Spending](ctx, c, "/api/spending", queryOf("days", strconv.Itoa(days), "zone", zone))
}

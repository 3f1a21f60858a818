package workspace

import (
	"context"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// Conversation returns what the task's agent has said and done in the attempts that this one goes on from.
func (ws *Workspace) Conversation(ctx context.Context) ([]acp.Update, error) {
	entries, err := ws.gateway().Conversation(ctx, ws.Continuation.First)
	if err != nil {
		return nil, fmt.Errorf("cannot get its earlier conversation: %w", err)
	}
	return entries, nil
}

// earlierHeads returns the agent's last commit in those attempts, with its needs' new work, or nil if it has made none.
func (c *checkout) earlierHeads() []proto.CommitID {
	if c.Continuation == nil {
		return nil
	}
	return c.Continuation.Heads[c.repo.Name]
}

// fillFirst checks out what the task starts from. If it has protected files, those are wanted as its needs left them, and its own work comes later.
func (c *checkout) fillFirst(ctx context.Context) error {
	c.catchUp(ctx)
	given, own := c.Handover.Heads[c.repo.Name], c.earlierHeads()
	if own == nil || c.mayProtect() {
		return c.fill(ctx, given)
	}
	err := c.fill(ctx, own)
	if len(given) == 0 {
		c.Given = c.Base
	} else if len(given) == 1 {
		c.Given = given[0]
	}
	return err
}

// takeUpEarlierWork brings back the rest of what the agent has left: the commits that had to wait, and its files outside any repository.
func (ws *Workspace) takeUpEarlierWork(ctx context.Context) error {
	for _, c := range ws.checkouts {
		if c.earlierHeads() == nil || !ws.mayProtect() {
			continue
		}
		c.Origin = draft.Origin{Given: c.Start}
		if err := hostfs.RemoveAll(c.layout.onDevice(c.target)); err != nil {
			return err
		}
		if err := c.fill(ctx, c.earlierHeads()); err != nil {
			return err
		}
	}
	if ws.Continuation.Files == 0 || !ws.keepsLooseFiles() {
		return nil
	}
	last := ws.Attempt
	last.Number = ws.Continuation.Files
	return ws.receive(ctx, ws.looseFolder(), []proto.AttemptID{last}, func(proto.AttemptID) string { return "." })
}

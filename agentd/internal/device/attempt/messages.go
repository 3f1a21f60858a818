package attempt

import (
	"context"
	"fmt"
	"strconv"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/device/outputs"
	"github.com/axcrew/axcrew/proto"
)

// Each thing that an agent is told has a key, by which it is read once, in whatever attempt and on whatever device.

// taskPrompt begins the conversation.
func (a *Attempt) taskPrompt() session.Prompt {
	text := a.Task.Prompt
	if dir := a.Task.WorkingDir; dir != "" {
		text += "\n\nWork in the folder " + dir + "."
	}
	return session.Prompt{Key: "prompt", Text: text + a.circumstances()}
}

// circumstances is what an agent has to know in every attempt.
func (a *Attempt) circumstances() string {
	return a.workspace.ConflictBrief() + a.workspace.BranchBrief() + outputs.Schemas(a.Task.Outputs).Brief(a.Task.IsBuiltInAgent())
}

// awaitMessages returns once the device has those that were sent before the attempt started.
func (a *Attempt) awaitMessages(ctx context.Context) error {
	defer a.clock.Load().pause()()
	_, err := a.reporter.AwaitOrder(ctx, func(order proto.Order) bool { return len(order.Steering) >= a.Messages.Waiting })
	return err
}

const freshCheckout = "You have a new sandbox, with your files as you left them. " +
	"Files that git ignores, anything that you installed, and background jobs are gone."

// messages returns what the agent is to read besides its prompts, as far as an order has it.
func (a *Attempt) messages(order proto.Order) (all []session.Prompt) {
	if opening := a.opening(); opening != "" {
		all = append(all, session.Prompt{Key: "attempt " + strconv.Itoa(a.Attempt.Number), Text: opening})
	}
	for i, text := range order.Steering {
		all = append(all, session.Prompt{Key: "steer " + strconv.Itoa(a.Messages.Before+i), Text: text})
	}
	if a.Continuation != nil && len(all) > 0 {
		all[0].Brief = freshCheckout + a.circumstances()
	}
	return all
}

// opening says why an agent goes on, unless a message does.
func (a *Attempt) opening() (text string) {
	c := a.Continuation
	if c == nil || c.Stopped == "" && !c.Overtaken && !c.Lost && a.Messages.Waiting > 0 {
		return ""
	}
	if c.Stopped != "" {
		text = fmt.Sprintf("You were stopped: %s. ", c.Stopped)
	}
	if c.Lost {
		text += "Some or all of what you changed in your last turn was lost, so look before you rely on it. "
	}
	if c.Overtaken {
		return text + "The work before yours has been revised, and your files have its new state. Do your task again for that:\n\n" + a.Task.Prompt
	}
	return text + "Go on from where you were."
}

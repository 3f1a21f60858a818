package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
)

const (
	// defaultReserve is the part of the window kept for the reply.
	defaultReserve = 16384
	// smallWindow holds the instructions and little more than one file.
	smallWindow = 16384
	// minScale distrusts a service that reports only the tokens that it had not cached.
	minScale = 0.6
	// maxOverflows is how often a step tries again with less after the service found it too large.
	maxOverflows = 3
	// A result is clipped to between these sizes, in bytes.
	minResult, maxResult = 400, 32 << 10
)

// learnWindow puts the service's own figure in the place of a guess. One that cannot be reached is asked at the next step.
func (a *Agent) learnWindow(ctx context.Context) {
	if a.Model.AskWindow == nil {
		return
	}
	size, err := a.Model.AskWindow(ctx)
	if err != nil || ctx.Err() != nil {
		return
	}
	a.Model.AskWindow, a.Model.Window = nil, cmp.Or(size, a.Model.Window)
	a.Model.MaxOutput = min(a.Model.MaxOutput, a.Model.Window/2)
	if a.Model.Window < smallWindow && !a.toldOfWindow.Swap(true) {
		a.Notice(fmt.Sprintf("the server gives %s a window of only %d tokens; start it with more, as by OLLAMA_CONTEXT_LENGTH=32768 or --ctx-size 32768", a.Model.ID, size))
	}
}

// capacity is the most that a request may hold, in estimated tokens.
func (a *Agent) capacity(scale float64) int {
	reserve := a.Model.MaxOutput
	if reserve == 0 {
		reserve = min(defaultReserve, a.Model.Window/4)
	}
	return int(float64(a.Model.Window-reserve) / scale)
}

// room is the part of the capacity that is left for the summary and the messages.
func (a *Agent) room(state session.State) int {
	return a.capacity(state.Scale) - model.Request{System: a.System, Tools: a.Offered()}.Tokens() - model.Tokens(recap("", state.Goal.Text))
}

// resultRoom is how many bytes each result of the open round may take.
func (a *Agent) resultRoom(state session.State) int {
	share := a.room(state) * model.BytesPerToken / 2 / max(len(state.Round.Results), 2)
	return min(max(share, minResult), maxResult)
}

// request is the context as the model sees it. Between compactions it only
// grows at the end, so that providers can cache the rest.
func (a *Agent) request(state session.State) model.Request {
	req := model.Request{System: a.System, Tools: a.Offered(), MaxOutput: a.Model.MaxOutput}
	req.Messages = make([]model.Message, 0, len(state.Messages)+1)
	if state.Summary != "" {
		var goal string
		if state.GoalAt < 0 {
			goal = state.Goal.Text
		}
		req.Messages = append(req.Messages, model.Message{Role: model.User, Text: recap(state.Summary, goal)})
	}
	for _, m := range state.Messages {
		req.Messages = append(req.Messages, m.For(a.Model.ID))
	}
	return req
}

func recap(summary, goal string) string {
	text := "The earlier part of this conversation was replaced by your own summary of it:\n<summary>\n" + summary + "\n</summary>"
	if goal != "" {
		text += "\nThe user's current request, word for word:\n" + goal
	}
	return text
}

// completeWithinWindow compacts the context if it does not fit, and asks the
// model. If the service finds it too large after all, it compacts further.
func (a *Agent) completeWithinWindow(ctx context.Context, state session.State) (model.Request, model.Reply, error) {
	for overflows := 0; ; overflows++ {
		var reply model.Reply
		req, err := a.fit(ctx, state)
		if err == nil {
			reply, err = a.complete(ctx, req, a.stream)
		}
		if e, ok := errors.AsType[*model.Error](err); !ok || e.Failure != model.Overflow {
			return req, reply, err
		}
		scale := state.Scale
		state = a.session.State()
		// Take the size that was refused to be half as much again as what fits.
		state.Scale = 1.5 * max(scale, float64(a.capacity(1))/float64(a.request(state).Tokens()))
		if overflows == maxOverflows || a.room(state) < minResult {
			return req, reply, stuck{fmt.Errorf("%w (is contextWindow, %d, right for this model?)", err, a.Model.Window)}
		}
	}
}

func (a *Agent) fit(ctx context.Context, state session.State) (model.Request, error) {
	req := a.request(state)
	if req.Tokens() <= a.capacity(state.Scale) {
		return req, nil
	}
	if room := a.room(state); room < minResult {
		return req, stuck{fmt.Errorf("a context window of %d tokens is too small: the instructions, the tools and the prompt leave no room to work (the prompt alone is about %d)",
			a.Model.Window, model.Tokens(state.Goal.Text))}
	}
	if err := a.compact(ctx, state); err != nil {
		return req, fmt.Errorf("summarising the conversation: %w", err)
	}
	return a.request(a.session.State()), nil
}

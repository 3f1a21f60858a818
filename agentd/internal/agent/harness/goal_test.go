//go:build linux || darwin

package harness

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/proto/acp"
)

func TestAFinishedGoalAnswersWithoutTheModel(t *testing.T) {
	r := newRig(t, script(shellCall("echo hi"), say("first"), say("second")))
	followUp := session.Prompt{Key: "check", Text: "the check failed"}
	var answers []string
	for _, p := range []session.Prompt{task, task, followUp, task, followUp} {
		answer, err := r.run(t.Context(), p)
		r.must(err)
		answers = append(answers, answer)
	}
	r.want(answers, "first", "first", "second", "first", "second")
	if n := len(r.model.Requests()); n != 3 {
		t.Errorf("the model was asked %d times", n)
	}
}

func TestAnInterruptedCommandIsNeverRunAgain(t *testing.T) {
	r := newRig(t, script(together(shellCall("echo x >> log; mkfifo p; cat p"), shellCall("echo later")), say("done")))
	ctx, stop := context.WithCancel(t.Context())
	wait := r.start(ctx)
	_, err := r.Sandbox.Run(t.Context(), sh("until [ -p p ]; do sleep 0.01; done"))
	r.must(err)
	stop()
	_ = wait()
	r.want(r.finish(), "outcome unknown", "later")
	r.wantFile("log", "x\n")
}

func TestANewPromptSupersedesAnUnfinishedGoal(t *testing.T) {
	r := newRig(t, script(together(shellCall("echo kept"), call("ask_user", `{"question":"Which?"}`)), say("done")))
	if _, err := r.run(t.Context(), task); !errors.Is(err, agent.ErrNobody) {
		t.Fatalf("got %v", err)
	}
	_, err := r.run(t.Context(), session.Prompt{Text: "something else"})
	r.must(err)
	r.want(r.lastRequest().Results(), "kept", "Not run")
	if _, err := r.run(t.Context(), task); err == nil || !strings.Contains(err.Error(), "superseded") {
		t.Errorf("got %v", err)
	}
}

func TestAQuestionKeepsItsKeyAcrossARestart(t *testing.T) {
	r := newRig(t, script(call("ask_user", `{"question":"Which?","options":["a","b"]}`), say("done")))
	var keys []string
	r.Ask = func(_ context.Context, q agent.Question) (string, error) {
		if keys = append(keys, q.Key); len(keys) == 1 {
			return "", errors.New("shutting down")
		}
		return q.Options[1] + ", please", nil
	}
	_, _ = r.run(t.Context(), task)
	r.want(r.finish(), "b, please")
	r.want(keys, "s.3.0", "s.3.0")
}

func TestSteeringArrivesOnceEvenDuringTheLastReply(t *testing.T) {
	var h *Harness
	steer := session.Prompt{Key: "1", Text: "use tabs"}
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		if err := h.Steer(steer); err != nil {
			t.Error(err)
		}
		return say("after: " + req.Last())
	})
	h, err := r.open()
	r.must(err)
	answer, err := h.Run(t.Context(), task)
	r.must(errors.Join(err, h.Close()))
	r.want([]string{answer}, "after: use tabs")

	h, err = r.open()
	r.must(err)
	defer h.Close()
	r.must(h.Steer(steer))
	_, err = h.Run(t.Context(), session.Prompt{Text: "more"})
	r.must(err)
	if n := strings.Count(string(r.lastRequest().Body), `"use tabs"`); n != 1 {
		t.Errorf("the model saw the message %d times", n)
	}
}

func TestBudgetsSuspendAndCountAcrossRestarts(t *testing.T) {
	for limit, budget := range map[string]agent.Budget{"2 steps": {Steps: 2}, "1 tokens": {Tokens: 1}, "$0.0001": {USD: 0.0001}} {
		r := newRig(t, script(read("a"), read("b"), read("c"), say("done")))
		r.Budget = budget
		r.settings = "  paid: {baseURL: " + r.model.URL + ", models: {big: {price: {input: 1, output: 2}}}}"
		r.Model.Model = "big"
		for range 2 {
			_, err := r.run(t.Context(), task)
			if e, ok := errors.AsType[*agent.LimitError](err); !ok || e.Limit != limit || len(r.model.Requests()) != max(budget.Steps, 1) {
				t.Fatalf("got %v after %d requests, want a limit of %s", err, len(r.model.Requests()), limit)
			}
		}
		r.Budget = agent.Budget{}
		r.want(r.finish(), "a does not exist", "b does", "c does")
	}
}

func TestTimeSpentWaitingForAPersonIsFree(t *testing.T) {
	const limit = time.Second
	r := newRig(t, script(call("ask_user", `{"question":"Go?"}`), shellCall("sleep 1"), say("done")))
	r.Budget.Time = limit
	r.Ask = func(context.Context, agent.Question) (string, error) {
		time.Sleep(limit)
		return "yes", nil
	}
	_, err := r.run(t.Context(), task)
	if _, ok := errors.AsType[*agent.LimitError](err); !ok || len(r.model.Requests()) != 2 {
		t.Errorf("got %v after %d requests", err, len(r.model.Requests()))
	}
}

func TestUpdatesTellTheWholeStory(t *testing.T) {
	r := newRig(t, script(shellCall("echo hunter2"), modeltest.Reply{Reasoning: "hm", Text: "all done", NoUsage: true}))
	r.Mask = strings.NewReplacer("hunter2", "***").Replace
	r.want(r.finish(), "***")
	var story []string
	for _, u := range r.updates {
		story = append(story, strings.Join([]string{string(u.Kind), u.Text + u.Call.Title + u.Call.Output, string(u.Call.Status)}, "|"))
	}
	r.want(story, "user_message_chunk|do the task", "usage_update", "tool_call|echo ***|pending", "tool_call_update||in_progress",
		"tool_call_update|***\n|completed", "agent_thought_chunk|hm", "agent_message_chunk|all ", "agent_message_chunk|done", "usage_update")
	first, last := r.updates[1].Usage.Total, r.updates[8].Usage.Total
	if first != (acp.Spend{Steps: 1, InputTokens: r.model.Requests()[0].Tokens(), OutputTokens: first.OutputTokens}) || !last.Estimated || last.InputTokens <= first.InputTokens {
		t.Errorf("spent %+v, then %+v", first, last)
	}
}

//go:build linux && live

// Package live_test runs the agent against real models. It asserts only what must hold whatever a model says.
package live_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

func TestMain(m *testing.M) {
	crewtest.Timeout = time.Hour // A model on a busy processor reads a few tokens a second.
	crewtest.Main(m)
}

func TestLiveModels(t *testing.T) {
	eachService(t, func(t *testing.T, s service) {
		t.Run("streams", s.streams)
		t.Run("calls", s.calls)
		if s.slow {
			return
		}
		t.Run("effort", s.takesAnEffort)
		t.Run("cancels", s.cancels)
		t.Run("crew", s.worksForACrew)
		t.Run("window", s.outgrowsItsWindow)
	})
}

// A user has ax, set up for a service, and a folder that is the same in every test, so that the service's cache of the prompt hits.
type user struct {
	*testing.T
	*crewtest.Machine
}

func (s service) user(t *testing.T) user {
	m := crewtest.NewMachine(t)
	m.Write(".ax/config.yaml", s.settings)
	m.Env = append(m.Env, s.env...)
	crewtest.Must(t, os.RemoveAll(s.folder))
	crewtest.Must(t, os.Mkdir(s.folder, 0o700))
	crewtest.Must(t, os.WriteFile(s.folder+"/notes.txt", []byte("The password is swordfish.\n"), 0o600))
	return user{t, m.In(s.folder)}
}

func (u user) start(args ...string) *crewtest.Process {
	return u.Start("ax", append([]string{"run", "--json", "--session", "s", "--allow", "write,shell"}, args...)...)
}

// rehearse begins the session with a scripted model, so that the live one is sent a history that it might not have made.
func (u user) rehearse(prompt string, replies ...modeltest.Reply) {
	u.start("--base-url", modeltest.Start(u, modeltest.Sequence(replies...)).URL, "--model", "scripted", prompt).Expect(0)
}

// A turn is what `ax run --json` printed.
type turn struct {
	updates               []acp.Update
	Status, Answer, Error string
	Spent                 acp.Spend
}

// giveUps are the ways in which the loop may end a goal because of what a model said.
var giveUps = []string{"budget of", "gave no answer", "the same call", "output limit", "the agent asks", "the model wrote nothing"}

// run fails the test unless the goal ends in an answer, or is suspended for the model's own failings, with a result for each call.
func (u user) run(prompt string, flags ...string) (got turn) {
	u.Helper()
	p := u.start(append(flags, "--max-steps", "3", prompt)...)
	p.Wait()
	lines := strings.Split(strings.TrimSpace(p.Stdout.String()), "\n")
	crewtest.Must(u, json.Unmarshal([]byte(lines[len(lines)-1]), &got))
	var conversation acp.Conversation
	for _, line := range lines[:len(lines)-1] {
		got.updates = append(got.updates, crewtest.Decode[acp.Update](u, line))
		conversation.Add(got.updates[len(got.updates)-1])
	}
	var open []string
	for _, e := range conversation.Entries() {
		u.Logf("%s %s %s %s%s", e.Kind, e.Call.Input, e.Call.Status, e.Call.Output, e.Text)
		if e.Call.ID != "" && e.Call.Status != acp.Completed && e.Call.Status != acp.Failed {
			open = append(open, e.Call.Name)
		}
	}
	// A question, or a subagent that has run out of steps, keeps its round open for when the goal is resumed.
	if waits := slices.Contains(open, "ask_user") || slices.Contains(open, "subagent"); open != nil && (!waits || got.Status == "completed") {
		u.Errorf("the calls of %s have no result", open)
	}
	if got.Status != "completed" && !gaveUp(got.Error) {
		u.Fatalf("the goal is %s: %s", got.Status, got.Error)
	}
	return got
}

func gaveUp(reason string) bool {
	return slices.ContainsFunc(giveUps, func(words string) bool { return strings.Contains(reason, words) })
}

func (t turn) all(kind acp.Kind) []acp.Update {
	return slices.DeleteFunc(slices.Clone(t.updates), func(u acp.Update) bool { return u.Kind != kind })
}

func (s service) streams(t *testing.T) {
	got := s.user(t).run("Use no tool. Say hello to me, in one sentence.")
	var streamed strings.Builder
	for _, chunk := range got.all(acp.AgentMessageChunk) {
		streamed.WriteString(chunk.Text)
	}
	if !strings.HasSuffix(streamed.String(), got.Answer) {
		t.Errorf("%q was streamed, and the answer is %q", &streamed, got.Answer)
	}
	if got.Spent.Estimated || got.Spent.InputTokens < 1000 || got.Spent.OutputTokens == 0 {
		t.Errorf("the service's counts were misread: %+v", got.Spent)
	}
	if size := got.all(acp.UsageUpdated)[0].Usage.Size; size != s.window {
		t.Errorf("the window is taken to be %d tokens, and is %d", size, s.window)
	}
}

// A model that cannot think, as the small ones, must answer all the same.
func (s service) takesAnEffort(t *testing.T) {
	s.user(t).run("Use no tool. Say hello to me, in one sentence.", "--effort", "minimal")
}

func (s service) calls(t *testing.T) {
	u := s.user(t)
	u.rehearse("Run the command pwd.", modeltest.Shell("pwd"), modeltest.Say("I have run it."))
	got := u.run("Run the command `cat notes.txt` with the shell tool.")
	calls := got.all(acp.ToolCallBegun)
	if len(calls) == 0 {
		t.Log("The model made no call, so only a call in the history was tried.")
	} else if calls[0].Call.Title == "cat notes.txt" {
		crewtest.Contains(t, fmt.Sprint(got.all(acp.ToolCallUpdated)), "swordfish")
	}
}

func (s service) cancels(t *testing.T) {
	u := s.user(t)
	u.rehearse("Use no tool. Write a story about a harbour.", modeltest.Say("Once upon a time, there was a harbour."))
	p := u.start("--max-steps", "3", "Use no tool. Write a long story about a lighthouse.")
	p.AwaitSaid(`"agent_`, `"tool_call"`)
	p.Signal(os.Interrupt)
	if code := p.Wait(); code != 0 { // It may have finished first.
		crewtest.Contains(t, p.Stdout.String(), `"status":"suspended"`)
	}
	u.run("Never mind. Say goodbye, in one word.")
}

func (s service) worksForACrew(t *testing.T) {
	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", s.settings)
	laptop.Env = append(laptop.Env, s.env...)
	laptop.Connect()
	run := crew.Submit("- {name: agent, prompt: 'Run the command `echo hello` with the shell tool.', permissions: {network: deny}, budget: {steps: 3}}")
	crew.AwaitEvent(client.Filter{Run: run.ID}, func(e events.Event) bool {
		return run.Task("agent").Status.Ended() || e.Kind() == "permission.requested"
	})
	task := run.Task("agent")
	t.Log(run.Logs("agent"))
	if task.Status == proto.TaskFailed && !gaveUp(task.Reason) {
		t.Errorf("the task failed: %s", task.Reason)
	}
	if task.Status.Ended() && (task.Usage.Steps == 0 || task.Usage.Steps > 3) {
		t.Errorf("it spent %+v", task.Usage)
	}
}

func (s service) outgrowsItsWindow(t *testing.T) {
	u := s.user(t)
	u.rehearse("List the rooms.", modeltest.Say(strings.Repeat("There is one more room along the corridor. ", s.window/10)))
	got := u.run("Use no tool. Say how many rooms there are, in a few words.")
	crewtest.Contains(t, fmt.Sprint(got.all(acp.Notice)), "the context is full")
	for _, update := range got.all(acp.UsageUpdated) {
		if update.Usage.Used > s.window {
			t.Errorf("a request had %d tokens", update.Usage.Used)
		}
	}
}

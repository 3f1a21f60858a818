package crewcli

import (
	"context"
	"strings"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// account returns what a pull request says of a run, or of only the task of that name.
func (s connection) account(ctx context.Context, run proto.Run, only string) (proto.Account, error) {
	account := proto.Account{Title: run.Title}
	if !pairing.OnLoopback(s.URL()) { // Otherwise no reader could follow the link.
		account.URL = run.ID.Page(s.URL())
	}
	for _, t := range run.Tasks {
		if only != "" && t.Name != only {
			continue
		}
		// A revised agent's result answers only the last reply, and the pull request has all of its work.
		if t.Agent && t.Attempt > t.Conversation {
			answers, err := s.answersOf(ctx, run.ID, t)
			if err != nil {
				return account, err
			}
			t.Outputs = map[string]string{"result": strings.Join(answers, "\n\n")}
		}
		account.Tasks = append(account.Tasks, t)
	}
	return account, nil
}

// answersOf returns the first and the latest answer of an agent's present conversation, as a workflow's own pull request has them.
func (s connection) answersOf(ctx context.Context, run proto.RunID, agent proto.Task) (answers []string, _ error) {
	for e, err := range s.History(ctx, client.Filter{Run: run, Task: agent.Name, Kinds: []string{"task.completed"}}) {
		if err != nil {
			return nil, err
		}
		if completed, ok := e.Payload.(events.TaskCompleted); ok && e.Attempt >= agent.Conversation {
			answers = append(answers[:min(len(answers), 1)], completed.Outputs["result"])
		}
	}
	return answers, nil
}

package crewcli

import (
	"context"
	"fmt"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/worktree"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// Crew moves work and its conversation between a person's own agent and their gateway. Its methods return notes for that person.
type Crew struct{}

// Give starts a run whose agent is told of an earlier conversation, on the repository that holds dir as it stands.
// If there are untracked files, it asks whether they go too.
func (Crew) Give(ctx context.Context, dir, prompt, earlier string, sendToo func(untracked []string) (bool, error)) (string, error) {
	return withNotes(func(s connection) error {
		submission, err := errand{prompt: prompt, earlier: earlier}.submission(ctx, dir, nil)
		if err != nil {
			return err
		}
		others, _ := commits.Own(topOf(ctx, dir)).List(ctx, "ls-files", "--others", "--exclude-standard", "-z") // handOver explains a folder that is no repository
		untracked := false
		if len(others) > 0 {
			if untracked, err = sendToo(others); err != nil {
				return err
			}
		}
		run, err := s.handOver(ctx, dir, submission, untracked)
		if err != nil {
			return err
		}
		s.tell("Started %s. Follow it with `axcrew watch %[1]s`, and bring it back with `ax continue %[1]s`.", run.ID)
		if reason := whyStranded(run); reason != "" {
			s.tell("It waits: %s.", reason)
		}
		return nil
	})
}

// Take checks out the work of RUN or RUN/TASK as a new branch of the repository that holds dir, and returns its agent's conversation.
// The branch's name may be empty.
func (Crew) Take(ctx context.Context, dir, name, branch string) (conversation []acp.Update, notes string, err error) {
	notes, err = withNotes(func(s connection) error {
		name, err := s.spellOut(ctx, proto.RunIDs, name)
		if err != nil {
			return err
		}
		id, task := splitTask(name)
		run, err := s.Run(ctx, id)
		if err != nil {
			return err
		}
		agent, err := finishedAgent(run, task)
		if err != nil {
			return err
		}
		if conversation, err = s.Conversation(ctx, id, agent); err != nil {
			return err
		}
		if len(run.Repos) == 0 {
			s.tell("%s has no repository, so only its conversation is here. For its files: axcrew artifacts %[1]s --download DIR", id)
			return nil
		}
		if run.Status != proto.RunCompleted {
			name = string(id) + "/" + agent.Name
		}
		return pull{branch: branch}.checkOut(ctx, s, dir, name)
	})
	return conversation, notes, err
}

// finishedAgent returns the task of that name, or without one the run's agent.
func finishedAgent(run proto.Run, name string) (agent proto.Task, err error) {
	var agents []string
	for _, t := range run.Tasks {
		if t.Agent && !t.Superseded {
			agents = append(agents, t.Name)
		}
	}
	switch only, found := agentOf(run); {
	case name != "":
	case found:
		name = only.Name
	case len(agents) == 0:
		return agent, usagef("%s has no agent, so there is no conversation. To get its work: axcrew pull %[1]s", run.ID)
	case len(agents) == 1:
		name = agents[0]
	default:
		return agent, usagef("%s has several agents: %s\nName one, as in %[1]s/%[3]s", run.ID, commits.Some(agents), agents[0])
	}
	switch agent, err = findTask(run, name); {
	case err != nil:
	case !agent.Agent:
		err = usagef("task %q is not an agent. Those of %s are: %s", name, run.ID, display.Some(agents))
	case !agent.Status.Ended():
		err = fmt.Errorf("task %q is %s, and its work comes only once it has ended\nWait with `axcrew wait %s`, or stop it with `axcrew cancel %[3]s`", name, agent.Status, run.ID)
	case agent.Attempt == 0:
		err = fmt.Errorf("task %q never started: %s", name, agent.Reason)
	}
	return agent, err
}

// checkOut pulls work as a branch, and switches to that.
func (p pull) checkOut(ctx context.Context, s connection, dir, name string) error {
	branch, err := p.into(ctx, s, dir, name)
	if err != nil {
		return err
	}
	to, _, err := p.locate(ctx, s.hushed(), dir, name)
	if err != nil {
		return err
	}
	if err := worktree.Switch(ctx, dir, branch, string(to.run.ID), to.base); err != nil {
		return fmt.Errorf("the work is in the branch %s, which cannot be checked out: %w\nCommit or stash your changes, and try again", branch, err)
	}
	s.tell("Switched to the branch %s.", branch)
	return nil
}

// whyStranded says why no device can take one of a run's tasks, if that is so.
func whyStranded(run proto.Run) string {
	if i := slices.IndexFunc(run.Tasks, func(t proto.Task) bool { return t.Stranded }); i >= 0 {
		return run.Tasks[i].Reason
	}
	return ""
}

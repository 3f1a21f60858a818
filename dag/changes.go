package dag

import (
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// changesWanted returns the agents that a request for changes at a gate goes to, and what they are told.
func (r *Run) changesWanted(gate *task, answer proto.Answer) (agents []*task, message string, err error) {
	message = strings.TrimSpace(proto.WithComments(answer.Text, answer.Comments))
	switch {
	case message == "":
		return nil, "", proto.Errorf(proto.CodeInvalid, "a request for changes has to say what to change")
	case len(message) > proto.MaxMessageBytes:
		return nil, "", proto.Errorf(proto.CodeTooLarge, "the text and the comments have more than the limit of %d KiB together", proto.MaxMessageBytes>>10)
	case len(answer.Tasks) > 0:
		agents, err = r.agentsNamed(gate, answer.Tasks)
	default:
		agents = nearestAgents(gate)
	}
	if err == nil && len(agents) == 0 {
		err = proto.Errorf(proto.CodeConflict, "no agent has worked ahead of task %q, so there is none to make changes", gate.spec.Name).
			WithHint("Use axcrew approve or axcrew deny.")
	}
	for i := 0; i < len(agents) && err == nil; i++ {
		err = r.checkReachable(agents[i], message)
	}
	return agents, message, err
}

// nearestAgents returns those that have worked upstream of a task, and that no other such agent follows.
func nearestAgents(t *task) []*task {
	var agents, earlier []*task
	for ahead := range reach(t.upstream(), sourcesOf) {
		if ahead.hasWorked() {
			agents, earlier = append(agents, ahead), append(earlier, ahead.upstream()...)
		}
	}
	followed := reach(earlier, sourcesOf)
	agents = slices.DeleteFunc(agents, func(agent *task) bool { return followed[agent] })
	slices.SortFunc(agents, byPosition)
	return agents
}

func (r *Run) agentsNamed(gate *task, names []string) ([]*task, error) {
	ahead, chosen := reach(gate.upstream(), sourcesOf), map[*task]bool{}
	for _, name := range names {
		found := false
		for _, t := range r.named(nil, name) {
			if ahead[t] && t.hasWorked() {
				chosen[t], found = true, true
			}
		}
		if !found {
			return nil, proto.Errorf(proto.CodeInvalid, "%q is not an agent that has worked ahead of task %q", name, gate.spec.Name).
				WithHint("List the tasks with: axcrew describe run %s", r.id)
		}
	}
	agents := slices.SortedFunc(maps.Keys(chosen), byPosition)
	again, _ := rerunOf(reach(agents, followersOf), nil)
	for _, t := range agents {
		if _, stays := slices.BinarySearchFunc(again, t, byPosition); !stays {
			return nil, proto.Errorf(proto.CodeInvalid, "task %q would be made anew, since a task ahead of it is named too", t.spec.Name).
				WithHint("Name only one of the two.")
		}
	}
	return agents, nil
}

package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
)

// A call that has been made this often to no effect earns the model a warning, and then suspends the goal.
const warnAtRepeats, maxRepeats = 3, 8

const repeatWarning = "\n[You have now made this same call %d times, and it has led nowhere. Do something else, or stop and say what is in the way.]"

// noteEarlier gives each call of the open round the results of the same call, the latest first, since the last
// progress: a word from the user, or the success of any call but one of this round's that changes nothing.
func noteEarlier(state session.State, round []*call) {
	type wish struct{ name, arguments string }
	same := make(map[wish]*call, len(round))
	for _, c := range round {
		same[wish{state.Round.Reply.Calls[c.index].Name, c.Arguments}] = c
	}
	for i, m := range slices.Backward(state.Messages) {
		if m.Role == model.User {
			return
		}
		found := map[*call]model.Message{}
		for j, old := range m.Calls {
			c, result := same[wish{old.Name, old.Arguments}], state.Messages[i+1+j]
			if !result.Failed && (c == nil || !c.plan.Repeatable) {
				return
			} else if c != nil {
				found[c] = result
			}
		}
		for c, result := range found {
			c.earlier = append(c.earlier, result)
		}
	}
}

// countRepeats says how often in a row c has now failed, or given the same text.
func (c *call) countRepeats(text string, failed bool) int {
	if c.plan.Patient && !failed {
		return 1
	}
	differs := func(old model.Message) bool {
		said, _, _ := strings.Cut(old.Text, repeatWarning[:strings.IndexByte(repeatWarning, '%')])
		return old.Failed != failed || (!failed && said != text)
	}
	if same := slices.IndexFunc(c.earlier, differs); same >= 0 {
		return same + 1
	}
	return len(c.earlier) + 1
}

// goingInCircles is for when a round has ended. A goal that is resumed gets as many tries again.
func goingInCircles(round []*call) error {
	for _, c := range round {
		if c.repeats > 0 && c.repeats%maxRepeats == 0 {
			return stuck{fmt.Errorf("the model made the same call of %s %d times, and got no further", c.Name, c.repeats)}
		}
	}
	return nil
}

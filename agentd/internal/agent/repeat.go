package agent

import (
	"fmt"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

// A call that has failed this often, with nothing done in between, earns the model a warning, and then suspends the goal.
const warnAtRepeats, maxRepeats = 3, 8

const repeatWarning = "\n[This same call has now failed %d times, and nothing has changed in between. Do something else, or stop and say what is in the way.]"

// earlierFailures counts the times that a call was made since the user last spoke and a call last succeeded.
func earlierFailures(messages []model.Message, c model.Call) (n int) {
	for _, m := range slices.Backward(messages) {
		if m.Role == model.User || (m.Role == model.ToolResult && !m.Failed) {
			break
		}
		if slices.ContainsFunc(m.Calls, func(old model.Call) bool { return old.Name == c.Name && old.Arguments == c.Arguments }) {
			n++
		}
	}
	return n
}

// goingInCircles is for when a round has ended. A goal that is resumed gets as many tries again.
func goingInCircles(messages []model.Message, round []model.Call) error {
	for _, c := range round {
		if n := earlierFailures(messages, c); n > 0 && n%maxRepeats == 0 {
			return stuck{fmt.Errorf("the model made the same failing call of %s %d times", c.Name, n)}
		}
	}
	return nil
}

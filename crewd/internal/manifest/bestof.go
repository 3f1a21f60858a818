package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// The tasks of an [Amendment.BestOf] are TryTask-1 and so on, and JudgeTask, whose output WinnerOutput names one of those.
const (
	TryTask      = "try"
	JudgeTask    = "judge"
	WinnerOutput = "winner"
	// MaxTries keeps the expressions that list them within their limits.
	MaxTries = 10
)

// choosing follows the tries. A task fails if its from names one that did, so any-passed spares the judge a choice among none.
const choosing = `
- name: any-passed
  needs: [try]
  from: "${{ %[1]s'try-1' }}"
- name: judge
  needs: [try, any-passed]
  from: []
  commit: false
  outputs: {winner: {enum: [%[2]s]}}
  prompt: |
    Several agents have each tried the task below. Do not do it yourself. These tries passed:%[3]s
    Each is a branch: read try-1 with "git diff HEAD crew/try-1". Choose the one that does the task best, and set the output winner to its name.
    Then say briefly what it does, and why it is the best.
    If you are asked again, your choice has been revised at the user's wish. Keep it, as long as its branch is there.

    The task:
- needs: [try, judge]
  from: ${{ tasks.judge.outputs.winner }}
`

// bestOf makes a task into n tries and a judge. A task of its name then has the winner's work, for those that need it.
func bestOf(r *yamlfile.Report, spec, task *yaml.Node, n int) {
	name := valueOf(task, "name").Value
	if valueOf(task, "matrix").Kind != 0 || mentions(spec, "tasks."+name+".outputs") {
		r.Add(yamlfile.Start, "--best-of cannot be used on task %q, which has a matrix, or outputs that other tasks read", name)
		return
	}
	numbers := &yaml.Node{Kind: yaml.SequenceNode}
	var names []string
	var firstPassed, allPassed strings.Builder
	for i := 1; i <= n; i++ {
		try := fmt.Sprint(TryTask, "-", i)
		names, numbers.Content = append(names, try), append(numbers.Content, quoted(fmt.Sprint(i)))
		fmt.Fprintf(&firstPassed, "tasks.%s.status == 'completed' ? '%[1]s' : ", try)
		fmt.Fprintf(&allPassed, "${{ tasks.%s.status == 'completed' ? ' %[1]s' : '' }}", try)
	}
	added := yamlfile.Parse(r, fmt.Appendf(nil, choosing, &firstPassed, strings.Join(names, ", "), &allPassed), proto.MaxWorkflowBytes)[0].Content
	judge, keep := added[1], added[2]
	setText(judge, map[string]string{"prompt": valueOf(judge, "prompt").Value + valueOf(task, "prompt").Value})
	for _, key := range []string{"agent", "model", "device", "workspaces", "image", "sandbox", "env", "egress", "gateway"} {
		if value := valueOf(task, key); value.Kind != 0 {
			set(judge, key, value)
		}
	}
	if valueOf(valueOf(spec, "defaults"), "check").Kind != 0 { // It is for the work, which the judge does not do.
		set(judge, "check", quoted("true"))
	}
	set(keep, "name", quoted(name))
	setText(task, map[string]string{"name": TryTask, "allowFailure": "true"})
	set(task, "matrix", &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{quoted(TryTask), numbers}})

	tasks := valueOf(spec, "tasks")
	for _, other := range tasks.Content {
		for _, target := range []*yaml.Node{valueOf(other, "revise"), valueOf(valueOf(other, "revise"), "task")} {
			if target.Value == name {
				target.Value = TryTask
			}
		}
	}
	tasks.Content = slices.Insert(tasks.Content, slices.Index(tasks.Content, task)+1, added...)
}

func mentions(n *yaml.Node, text string) bool {
	return strings.Contains(n.Value, text) || slices.ContainsFunc(n.Content, func(inner *yaml.Node) bool { return mentions(inner, text) })
}

package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/proto/lazy"
)

// maxLapses in a row end the goal.
const maxLapses = 3

// A lapse is a way in which a reply without calls fails to be an answer.
type lapse struct{ what, correction string }

var (
	silence = lapse{"replied with nothing",
		"[Your reply was empty. Carry on with the task or, if it is done, give your answer.]"}
	callAsText = lapse{"wrote a tool call as text",
		"[You wrote a tool call as text, so it was not run. Make it as a real tool call or, if the task is done, give your answer in words.]"}
)

var (
	quotation = lazy.Regexp("(?s)```.*?```|`[^`\n]*`")
	fenced    = lazy.Regexp("(?s)^```\\w*\n(.*)```$")
	// markup finds the opening of a call in the forms that models are trained on, and the tool's name.
	markup = lazy.Regexp(`(?:<function=|<(?:\w+:)?invoke name="|to=functions\.|<\|tool_call_begin\|>\s*functions\.|<｜tool▁sep｜>|<｜tool▁call▁begin｜>|` +
		`(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)[\s\[]*(?:\{[^{}]*?"name":\s*")?)([\w-]+)`)
	jsonStart = lazy.Regexp(`(?m)^[{\[]`)
)

// lapseIn returns the zero lapse if text is an answer, or the end of one that was cut.
func (a *Agent) lapseIn(state session.State, text string) lapse {
	if state.Cuts > 0 {
		text = state.Goal.Answer + text
	}
	isTool := func(name string) bool {
		_, ok := a.find(name)
		return ok
	}
	switch text = strings.TrimSpace(text); {
	case text == "":
		return silence
	case slices.ContainsFunc(calledIn(text), isTool):
		return callAsText
	}
	return lapse{}
}

// calledIn returns the names that text seems to call: in markup, or in JSON that it ends with.
// What is set off as code is a quotation, unless it is the whole text.
func calledIn(text string) (names []string) {
	if whole := fenced().FindStringSubmatch(text); whole != nil && !strings.Contains(whole[1], "\n```") {
		text = whole[1]
	} else if !json.Valid([]byte(text)) {
		text = quotation().ReplaceAllString(text, "code")
	}
	for _, match := range markup().FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	if starts := jsonStart().FindAllStringIndex(text, -1); starts != nil {
		type written struct {
			Name, Tool            string
			Arguments, Parameters json.RawMessage
		}
		last := strings.TrimSpace(text[starts[len(starts)-1][0]:])
		if last[0] == '{' {
			last = "[" + last + "]"
		}
		var calls []written
		_ = json.Unmarshal([]byte(last), &calls) // Other text has none.
		for _, c := range calls {
			if c.Arguments != nil || c.Parameters != nil {
				names = append(names, cmp.Or(c.Name, c.Tool))
			}
		}
	}
	return names
}

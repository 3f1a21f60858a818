package display

import (
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Ask shows all that a person would be agreeing to, as lines behind a margin.
func Ask(ask proto.Ask) string {
	const margin = "  │ "
	var b strings.Builder
	b.WriteString(Block(margin, ask.Detail))
	if len(ask.Arguments) > 0 {
		b.WriteString(margin + Line(ask.Tool+" "+string(ask.Arguments)) + "\n")
	}
	for _, v := range ask.Env {
		if v.Secret != nil {
			b.WriteString(margin + Line(fmt.Sprintf("env %s from the secret %s", v.Name, v.Secret)) + "\n")
		} else {
			b.WriteString(margin + Line("env "+v.Name+"="+v.Value) + "\n")
		}
	}
	b.WriteString(Block(margin, ask.Diff))
	for i, choice := range ask.Choices {
		fmt.Fprintf(&b, "%s%d. %s\n", margin, i+1, Line(choice))
	}
	return b.String()
}

// HowToAnswer gives the commands that resolve an approval.
func HowToAnswer(id proto.RequestID, kind proto.AskKind) string {
	if kind == proto.AskQuestion {
		return fmt.Sprintf("Answer with `axcrew answer %s TEXT`, or decline with `axcrew deny %[1]s`.", id)
	}
	return fmt.Sprintf("Answer with `axcrew approve %s` or `axcrew deny %[1]s`.", id)
}

// Resolution says how an approval ended, as "denied by sam: not today".
func Resolution(r proto.Resolution) string {
	s := string(r.Status)
	if r.By.Name != "" {
		s += " by " + r.By.Name
	}
	if words := r.Reason + r.Text; words != "" {
		s += ": " + words
	}
	return s
}

package proto

import (
	"fmt"
	"strings"
	"unicode"
)

// Announcement returns a notification's text for the approval: two short lines
// in which nothing is invisible. It leaves out the detail, which is for the dashboard.
func (a Approval) Announcement() (title, body string) {
	title = "Approval needed"
	if a.Kind == AskQuestion {
		title = "An agent has a question"
	}
	body = fmt.Sprintf("%.60s / %.60s: %.200s", a.Workflow, a.TaskID, strings.Join(strings.Fields(a.Title), " "))
	return title, strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, body)
}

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
	return title, fmt.Sprintf("%.60s / %.60s: %s", Glance(a.Workflow), Glance(a.TaskID), Glance(a.Title))
}

// Glance returns the start of a user's text, as one line in which nothing is invisible.
func Glance(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, fmt.Sprintf("%.200s", strings.Join(strings.Fields(text), " ")))
}

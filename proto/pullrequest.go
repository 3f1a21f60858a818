package proto

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// PullRequest is what a task opens for the branch that it has pushed.
type PullRequest struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	// Base is the branch that it asks to change. The default is the one that the run started from.
	Base  string `json:"base,omitempty"`
	Draft bool   `json:"draft,omitempty"`
}

// Push is a task's move of a branch. A device reports it before it begins, and again when it is done.
type Push struct {
	RepoCommit
	Branch string `json:"branch"`
	Done   bool   `json:"done,omitempty"`
	// Merged says that the commit joins the run's work with what others have pushed, so no task has tested it.
	Merged bool `json:"merged,omitempty"`
	// Number and Page are those of the branch's pull request.
	Number int    `json:"number,omitempty"`
	Page   string `json:"page,omitempty"`
}

// Pushed is a task's latest finished [Push] to a repository.
type Pushed struct {
	Push
	Task string `json:"task"`
	// URL is the repository's address.
	URL string `json:"url"`
}

// Account is what a run's tasks have to say of their work.
type Account struct {
	// Title is the run's, and URL its page. Both may be empty.
	Title, URL string
	// Closes is the number of the issue that asked for the work, if one has.
	Closes int
	Tasks  []Task
}

// Bounds on an account, which keep it within what every forge takes.
const maxAnswerBytes, maxAccountBytes, maxChecksNamed = 16 << 10, 48 << 10, 50

// Headline returns a title for a pull request.
func (a Account) Headline() string {
	title := a.Title
	for _, t := range a.Tasks {
		if t.Agent && title == "" {
			title, _, _ = strings.Cut(strings.TrimLeft(t.Outputs["result"], "#* \t\r\n"), "\n")
		}
	}
	return cmp.Or(shorten(Glance(title)), "Changes from the crew")
}

// shorten fits a line into a headline: as its first sentences if they fit, and otherwise as its first words and an ellipsis.
func shorten(line string) string {
	const most = 100
	text := []rune(line)
	if len(text) <= most {
		return line
	}
	for end := most; end > 0; end-- {
		// Without a capital after it, a full stop is more likely that of "e.g.".
		if strings.ContainsRune(".!?", text[end-1]) && text[end] == ' ' && end+1 < len(text) && unicode.IsUpper(text[end+1]) {
			return string(text[:end])
		}
	}
	if space := strings.LastIndex(string(text[:most]), " "); space > 0 {
		return strings.TrimRight(line[:space], ",;:") + "…"
	}
	return string(text[:most-1]) + "…"
}

// Markdown returns the agents' answers, the checks that passed, and a link to the run.
func (a Account) Markdown() string {
	var (
		answers, checks []string
		room            = maxAccountBytes
	)
	for _, t := range a.Tasks {
		if t.Status != TaskCompleted || t.Superseded {
			continue
		}
		if answer := strings.TrimSpace(t.Outputs["result"]); t.Agent && answer != "" && room > 0 {
			answer = quote(answer, min(room, maxAnswerBytes))
			answers, room = append(answers, fmt.Sprintf("`%s`:\n\n%s", t.Name, answer)), room-len(answer)-len(t.Name)
		}
		if t.ExitCode != nil && *t.ExitCode == 0 {
			checks = append(checks, "`"+t.Name+"`")
		}
	}
	paragraphs := answers
	if more := len(checks) - maxChecksNamed; more > 0 {
		checks = append(checks[:maxChecksNamed], fmt.Sprintf("and %d more", more))
	}
	if len(checks) > 0 {
		paragraphs = append(paragraphs, "Passed: "+strings.Join(checks, ", ")+".")
	}
	if a.Closes > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Closes #%d.", a.Closes))
	}
	if a.URL != "" {
		paragraphs = append(paragraphs, "[See the run]("+a.URL+")")
	}
	return strings.Join(paragraphs, "\n\n")
}

// quote keeps a text's markup, such as a code block that it leaves open, from reaching what follows it.
func quote(text string, room int) string {
	text = "> " + strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ").Replace(text)
	if len(text) > room {
		return strings.ToValidUTF8(text[:room], "") + " …"
	}
	return text
}

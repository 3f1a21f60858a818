package agentcli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/agent/tui"
	"github.com/axcrew/axcrew/proto/acp"
)

// A printer writes the answer to stdout, and progress to stderr.
type printer struct {
	stdout, stderr io.Writer
	json           bool
	// live shows the model's words as they arrive, since a person is reading stdout.
	live bool

	mu sync.Mutex
	// words is what the model has said since the last line of progress.
	words  strings.Builder
	titles map[string]string
	// held keeps progress back while a prompt is on the screen.
	held *strings.Builder
}

func newPrinter(cmd *cobra.Command, asJSON bool) *printer {
	return &printer{stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), json: asJSON, live: isTerminal(cmd.OutOrStdout()), titles: map[string]string{}}
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (p *printer) notice(text string) { p.update(acp.Update{Kind: acp.Notice, Text: text}) }

func (p *printer) update(u acp.Update) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.json {
		_ = json.NewEncoder(p.stdout).Encode(u) // finish reports a broken stdout.
		return
	}
	indent := ""
	if u.Subagent != "" {
		indent = "    "
	}
	switch call := u.Call; {
	case u.Kind == acp.AgentMessageChunk:
		if p.words.WriteString(u.Text); p.live {
			_, _ = io.WriteString(p.stdout, tui.Printable(u.Text))
		}
	case u.Kind == acp.Notice:
		p.line(indent + "! " + u.Text)
	case u.Kind == acp.ToolCallBegun:
		p.titles[call.ID] = call.Title
		if call.Kind == acp.Execute {
			p.titles[call.ID] = "$ " + call.Title
		}
	case call.Status == acp.InProgress:
		p.line(indent + "• " + p.titles[call.ID])
	case call.Status == acp.Failed:
		lines := strings.Split(strings.TrimSpace(call.Output), "\n")
		reason := lines[0]
		if last := lines[len(lines)-1]; strings.HasPrefix(last, "[") {
			reason = last
		}
		p.line(indent + "✗ " + p.titles[call.ID] + ": " + tool.Line(reason))
	}
}

func (p *printer) line(text string) {
	p.endWords()
	if text = tui.Printable(text) + "\n"; p.held != nil {
		p.held.WriteString(text)
	} else {
		_, _ = io.WriteString(p.stderr, text)
	}
}

// endWords deals with words that turned out not to be the answer.
func (p *printer) endWords() {
	words := p.words.String()
	p.words.Reset()
	switch {
	case strings.TrimSpace(words) == "":
	case !p.live:
		_, _ = fmt.Fprintln(p.stderr, tui.Printable(strings.TrimSpace(words)))
	case !strings.HasSuffix(words, "\n"):
		_, _ = fmt.Fprintln(p.stdout)
	}
}

// prompt shows a question, and keeps it last on the screen until done is called.
func (p *printer) prompt(text string) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endWords()
	p.held = &strings.Builder{}
	_, _ = io.WriteString(p.stderr, tui.Printable(text))
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		_, _ = io.WriteString(p.stderr, p.held.String())
		p.held = nil
	}
}

// outcome is the last line of --json.
type outcome struct {
	Session string         `json:"session"`
	Status  session.Status `json:"status"`
	Answer  string         `json:"answer,omitempty"`
	Error   string         `json:"error,omitempty"`
	Spent   acp.Spend      `json:"spent"`
}

func (p *printer) finish(id string, state session.State, answer string, failure error) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.json:
		o := outcome{Session: id, Status: state.Goal.Status, Answer: answer, Spent: state.Spent}
		if failure != nil {
			o.Error = failure.Error()
		}
		err = json.NewEncoder(p.stdout).Encode(o)
	case failure != nil, p.live && p.words.Len() > 0:
		p.endWords()
	case p.live:
		_, err = fmt.Fprintln(p.stdout, tui.Printable(answer))
	default:
		_, err = fmt.Fprintln(p.stdout, strings.TrimSuffix(answer, "\n"))
	}
	return err
}

package agentcli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/proto"
)

// A user is the person at the terminal, if there is one. A line that they type
// answers the prompt on the screen, or else steers the agent.
type user struct {
	// read shows a prompt, and returns the reply.
	read func(ctx context.Context, prompt string) (string, error)
	in   io.Reader
	out  *printer
	// turn lets one prompt be on the screen at a time.
	turn sync.Mutex
	// gone closes when no more can be read.
	gone chan struct{}

	mu sync.Mutex
	// waiting takes the next line, while there is a prompt.
	waiting chan string
	// reply was given in advance, for the first question.
	reply      string
	unanswered error
}

func newUser(cmd *cobra.Command, out *printer, reply string) *user {
	u := &user{out: out, reply: reply, gone: make(chan struct{})}
	u.read = u.readLine
	if isTerminal(cmd.InOrStdin()) && isTerminal(cmd.ErrOrStderr()) {
		u.in = cmd.InOrStdin()
	}
	return u
}

// listen reads for as long as the process lives, since a read of a terminal cannot be interrupted.
func (u *user) listen(steer func(string) error) {
	if u.in == nil {
		return
	}
	go func() {
		defer close(u.gone)
		for lines := bufio.NewScanner(u.in); lines.Scan(); {
			line := strings.TrimSpace(lines.Text())
			if waiting := u.expect(nil); waiting != nil {
				waiting <- line
			} else if line != "" && steer(line) == nil {
				u.out.notice("the agent will read that at its next step")
			}
		}
	}()
}

func (u *user) expect(next chan string) (previous chan string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	previous, u.waiting = u.waiting, next
	return previous
}

func (u *user) readLine(ctx context.Context, prompt string) (string, error) {
	if u.in == nil {
		return "", agent.ErrNobody
	}
	u.turn.Lock()
	defer u.turn.Unlock()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	line := make(chan string, 1)
	u.expect(line)
	defer u.expect(nil)
	defer u.out.prompt(prompt)()
	select {
	case text := <-line:
		return text, nil
	case <-u.gone:
		return "", agent.ErrNobody
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (u *user) approve(ctx context.Context, a agent.Approval) (proto.Answer, error) {
	detail := strings.TrimSuffix(a.Detail+"\n"+a.Diff, "\n")
	line, err := u.read(ctx, fmt.Sprintf("\nAllow %s?\n  %s\n[y] once  [a] always in this session  [N] no, or say what to do instead: ",
		a.Capability, strings.ReplaceAll(detail, "\n", "\n  ")))
	if errors.Is(err, agent.ErrNobody) {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.unanswered = errors.New("a call was denied: " + a.Unanswered())
	}
	switch strings.ToLower(line) {
	case "y", "yes":
		return proto.Answer{Option: proto.AllowOnce}, nil
	case "a", "always":
		return proto.Answer{Option: proto.AllowSession}, nil
	case "n", "no":
		line = ""
	}
	return proto.Answer{Option: proto.RejectOnce, Reason: line}, err
}

func (u *user) ask(ctx context.Context, q agent.Question) (line string, err error) {
	u.mu.Lock()
	line, u.reply = u.reply, ""
	u.mu.Unlock()
	var prompt strings.Builder
	prompt.WriteString("\n" + q.Text + "\n")
	for i, option := range q.Options {
		fmt.Fprintf(&prompt, "  %d. %s\n", i+1, option)
	}
	for line == "" && err == nil {
		line, err = u.read(ctx, prompt.String()+"> ")
		if n, _ := strconv.Atoi(line); n >= 1 && n <= len(q.Options) {
			line = q.Options[n-1]
		}
	}
	return line, err
}

// missed reports an approval that nobody was there to give.
func (u *user) missed() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.unanswered
}

package crewcli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

// converse follows a run, and each time it ends lets the person reply, apply its work or leave it. It returns the run's last outcome.
func (l *launch) converse(ctx context.Context, f *follower) error {
	for {
		outcome := f.follow(ctx)
		agent, found := agentOf(f.run)
		if ctx.Err() != nil || f.run.Status == proto.RunRunning || f.run.Status == proto.RunCancelled || !found {
			return outcome
		}
		l.showResult(ctx, f.run, agent)
		if !l.askWhatNext(ctx, f, agent) {
			return outcome
		}
	}
}

func (l *launch) showResult(ctx context.Context, run proto.Run, agent proto.Task) {
	screen := l.cmd.ErrOrStderr()
	if answer := strings.TrimSpace(agent.Outputs["result"]); answer != "" {
		fmt.Fprintf(screen, "\n%s\n", display.Text(answer))
	}
	if l.repo == "" || !hasCommits(run) {
		return
	}
	const mostFiles = "40"
	stat, err := pull{}.compare(ctx, l.hushed(), l.repo, workOf(run), "--stat", "--stat-count="+mostFiles)
	if err != nil {
		stat = "Cannot list the changed files: " + firstLine(err)
	}
	fmt.Fprintf(screen, "\n%s\n", display.Text(stat))
}

// askWhatNext reports whether the person has replied, in which case f is ready to follow the run again.
func (l *launch) askWhatNext(ctx context.Context, f *follower, agent proto.Task) (replied bool) {
	screen, mayApply := l.cmd.ErrOrStderr(), l.repo != "" && hasCommits(f.run)
	choices := "Reply (r), or leave it (l)? "
	if mayApply {
		choices = "Reply (r), apply it to your files (a), or leave it (l)? "
	}
	for {
		fmt.Fprintln(screen)
		line, err := f.keyboard.Ask(ctx, screen, choices)
		if err != nil {
			fmt.Fprintln(screen)
			return false
		}
		switch word, text, _ := strings.Cut(strings.TrimSpace(line), " "); strings.ToLower(word) {
		case "r", "reply":
			replied, err = l.reply(ctx, f, agent, text)
		case "a", "apply":
			if mayApply {
				err = l.applyWork(ctx, workOf(f.run))
			}
		case "l", "leave", "q", "quit":
			return false
		}
		if err != nil && !errors.Is(err, context.Canceled) {
			fmt.Fprintln(screen, display.Text(err.Error()))
		}
		if replied || l.applied {
			return replied
		}
	}
}

// reply sends text, or asks for it first.
func (l *launch) reply(ctx context.Context, f *follower, agent proto.Task, text string) (sent bool, err error) {
	if text == "" {
		if text, err = f.keyboard.Ask(ctx, l.cmd.ErrOrStderr(), "> "); err != nil || strings.TrimSpace(text) == "" {
			return false, nil //nolint:nilerr // They have changed their mind.
		}
	}
	if _, err := l.Reply(ctx, f.run.ID, proto.Reply{Task: agent.Name, Text: text}); err != nil {
		return false, err
	}
	run, err := l.Run(ctx, f.run.ID)
	if err != nil {
		return false, err
	}
	f.after, f.run, f.quiet = f.run.Seq, run, false
	return true, nil
}

package crewcli

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
		l.showFiles(ctx, f.run)
		if !l.askWhatNext(ctx, f, agent) {
			return outcome
		}
	}
}

func (l *launch) showFiles(ctx context.Context, run proto.Run) {
	if l.repo != "" && hasCommits(run) {
		const mostFiles = "40"
		l.showChange(ctx, run, "--stat", "--stat-count="+mostFiles)
	}
}

// showChange shows a run's work as `git diff` would with these flags.
func (l *launch) showChange(ctx context.Context, run proto.Run, flags ...string) {
	change, err := pull{}.compare(ctx, l.hushed(), l.repo, workOf(run), flags...)
	if err != nil {
		change = "Cannot show what has changed: " + firstLine(err)
	}
	fmt.Fprintf(l.cmd.ErrOrStderr(), "\n%s\n", display.Text(change))
}

// askWhatNext reports whether the person has replied, in which case f is ready to follow the run again.
func (l *launch) askWhatNext(ctx context.Context, f *follower, agent proto.Task) (replied bool) {
	screen, mayApply := l.cmd.ErrOrStderr(), l.repo != "" && hasCommits(f.run)
	choices := "Reply (r), or leave it (l)? "
	if mayApply {
		choices = "Reply (r), see the diff (d), apply it to your files (a), or leave it (l)? "
	}
	for {
		fmt.Fprintln(screen)
		line, err := f.keyboard.Ask(ctx, screen, choices)
		if err != nil {
			fmt.Fprintln(screen)
			return false
		}
		word, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		is := func(names ...string) bool { return slices.Contains(names, strings.ToLower(word)) }
		switch {
		case is("r", "reply"):
			replied, err = l.reply(ctx, f, agent, text)
		case text != "": // "a test is missing" is meant for the agent, and must not apply the work.
			fmt.Fprintln(screen, "That was not sent. To reply, put r and a space before it.")
		case is("d", "diff") && mayApply:
			l.showChange(ctx, f.run, "--patch")
		case is("a", "apply") && mayApply:
			err = l.applyWork(ctx, workOf(f.run))
		case is("l", "leave", "q", "quit"):
			return false
		default:
			fmt.Fprintln(screen, "Type one of the letters, and Enter.")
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

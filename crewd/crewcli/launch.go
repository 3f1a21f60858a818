package crewcli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/progress"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/worktree"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

// launch is one run, from its submission until its work is home.
type launch struct {
	*runFlags
	connection
	throwaway Throwaway
	// forge is set for --pr.
	forge forge.Forge
	// applied is set once the run's work is in the user's files.
	applied bool
	// unsaved is why the run's work has not been brought home.
	unsaved error
}

// run starts a run on the user's gateway or a throwaway one, and sees it through.
func (f *runFlags) run(cmd *cobra.Command, submission client.Submission, opts Options) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	ctx := cmd.Context()
	submission.Key, submission.Atespace = f.key, connection{cmd: cmd}.atespace()
	var repo *upload
	if f.repo != "" {
		if repo, err = openUpload(ctx, f.repo, f.dirty, f.untracked); err != nil {
			return err
		}
	} else if submission.Saved != "" || bytes.Contains(submission.Workflow, []byte("workspaces")) { // others make no commits, and need not wait for git
		submission.Author = client.AuthorIn(ctx, ".")
	}
	if submission.Changed, err = f.changedFiles(cmd, repo); err != nil {
		return err
	}
	// If the reader of its output goes away, the command still sees the run through, and cleans up.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

	l := &launch{runFlags: f}
	if f.pr { // so that a missing login shows before the work, and not after it
		if l.forge, err = (proposal{}).connect(ctx, f.repo); err != nil {
			return err
		}
	}
	var creds client.Credentials
	if f.local {
		if l.throwaway, err = opts.Local(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		creds = l.throwaway.Credentials
		defer func() { err = errors.Join(err, l.throwaway.Stop(l.unsaved != nil)) }()
		var forget context.CancelFunc
		ctx, forget = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer forget()
	} else if creds, err = credentials(); errors.Is(err, client.ErrNoCredentials) && opts.Local != nil {
		return fmt.Errorf("%w\nTo run it on this machine, with no gateway, add --local", err)
	} else if err != nil {
		return err
	}
	if l.connection, err = open(cmd, creds); err != nil {
		return err
	}
	defer l.Close()

	if repo != nil {
		if err := repo.send(ctx, l.connection, &submission); err != nil {
			return err
		}
	}
	return l.start(ctx, submission)
}

func (l *launch) start(ctx context.Context, submission client.Submission) error {
	// A submission that is interrupted may have started a run, which can be cancelled only if its ID arrives.
	submitting, done := lingering(ctx, 5*time.Second)
	run, joined, err := l.Submit(submitting, submission)
	done()
	if submission.Saved != "" && proto.CodeOf(err) == proto.CodeNotFound {
		return l.listingWorkflows(ctx, err)
	} else if err != nil {
		return err
	}
	warn(l.cmd, run.Warnings)
	if l.ownWorkflow && len(run.Repos) == 0 {
		l.tell("The run has none of this repository's files. To send them, add: --repo .")
	}
	switch stranded := whyStranded(run); {
	case l.errand && stranded != "" && l.local: // No other device will come.
		return fmt.Errorf("%s\n`ax doctor` shows what this machine lacks", stranded)
	case l.errand && stranded != "" && l.detach:
		l.tell("It waits: %s.", stranded)
	}
	if l.detach {
		return l.print(string(run.ID) + "\n")
	}
	verb := "Started"
	if joined {
		verb = "Joined"
	}
	l.tell("%s %s: %s, %s.", verb, run.ID, run.Workflow, display.Plural(len(run.Tasks), "task"))
	f := &follower{connection: l.connection, run: run, owned: !joined, local: l.local, throwaway: l.throwaway, json: l.json, deny: l.onApproval == "deny", junit: l.junit}
	if l.isConversation() {
		f.keyboard = &progress.Keyboard{File: terminal(l.cmd.InOrStdin())}
		err = l.converse(ctx, f)
	} else {
		err = f.follow(ctx)
	}
	if l.apply && f.run.Status == proto.RunCompleted {
		err = errors.Join(err, l.applyWork(ctx, string(run.ID)))
	}
	if l.pr && f.run.Status == proto.RunCompleted {
		err = errors.Join(err, proposal{yes: l.yes, keyboard: f.keyboard}.open(ctx, l.connection, l.forge, l.repo, workOf(f.run)))
	}
	if len(run.Repos) == 0 && !l.local && !slices.ContainsFunc(run.Tasks, func(t proto.Task) bool { return t.Agent }) {
		return err
	}
	l.unsaved = l.offerWork(context.WithoutCancel(ctx), run.ID)
	if l.unsaved != nil && l.local {
		l.tell("%s", l.throwaway.howToReopen())
	}
	if agent, found := agentOf(f.run); found && l.errand && l.local {
		if id := l.throwaway.SessionOf(proto.AttemptID{Run: run.ID, Task: agent.Name, Number: agent.Conversation}); id != "" {
			l.tell("To go on with its conversation, in your own files: ax run --session %s PROMPT", id)
		}
	}
	return errors.Join(err, l.unsaved)
}

// isConversation reports whether a person sees the run end, and has not said what to do then.
func (l *launch) isConversation() bool {
	return l.errand && !l.apply && !l.pr && !l.json && attended(l.cmd)
}

func (l *launch) applyWork(ctx context.Context, name string) error {
	_, err := pull{}.apply(ctx, l.connection, l.repo, name)
	l.applied = err == nil
	if changed, ok := errors.AsType[*worktree.ChangedError](err); ok && l.local {
		return changed // There will be no gateway to pull from, and it gets a branch anyway.
	}
	return err
}

// lingering returns a context that ends a while after ctx does.
func lingering(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() { stop(); cancel() }
}

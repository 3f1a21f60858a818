package crewcli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

type runFlags struct {
	params          []string
	key, onApproval string
	junit, repo     string
	detach, json    bool
	local           bool
}

func runCommand(opts Options) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE | NAME",
		Short: "Run a workflow, and follow it to its end",
		Long: `Run a workflow, and follow it to its end. A FILE of - is standard input.
A NAME that is no file is that of a saved workflow.

Exits 0 if the run completes, 1 if it fails, and 3 if it is cancelled.
Ctrl-C cancels the run, unless --key joined one that was already there.`,
		Example: `  axcrew run fix.yaml --param issue="the flaky login test"
  axcrew run --local docs/examples/hello.yaml
  axcrew run ci.yaml --key "$GITHUB_SHA" --on-approval deny --junit report.xml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0], opts) },
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.params, "param", "p", nil, "set a parameter, as `KEY=VALUE`; repeat for more")
	flags.StringVar(&f.repo, "repo", "", "send the HEAD of the git repository in `DIR` as the workspace")
	flags.StringVar(&f.key, "key", "", "join the run that has this `KEY`, if there is one")
	flags.StringVar(&f.onApproval, "on-approval", "wait", "`wait|deny`: wait for a person to answer approvals, or deny them")
	flags.StringVar(&f.junit, "junit", "", "write a JUnit report to `FILE`")
	flags.BoolVarP(&f.detach, "detach", "d", false, "print the run's ID, and do not follow it")
	flags.BoolVar(&f.json, "json", false, "print each event as a line of JSON")
	if opts.Local != nil {
		flags.BoolVar(&f.local, "local", false, "use a throwaway gateway and device on this machine")
	}
	return inAtespace(cmd)
}

func (f *runFlags) check() error {
	switch {
	case f.onApproval != "wait" && f.onApproval != "deny":
		return usagef("--on-approval is wait or deny, not %q", f.onApproval)
	case f.detach && (f.local || f.json || f.junit != "" || f.onApproval == "deny"):
		return usagef("--local, --json, --junit and --on-approval deny need the run to be followed. Leave out --detach")
	case strings.ContainsFunc(f.key, unicode.IsControl):
		return usagef("--key cannot have a line break or another control character")
	}
	return nil
}

func (f *runFlags) run(cmd *cobra.Command, file string, opts Options) (err error) {
	if err := f.check(); err != nil {
		return err
	}
	submission, err := readSubmission(cmd, file, f.params)
	if !f.local && errors.Is(err, fs.ErrNotExist) && !looksLikeFile(file) {
		submission.Saved, err = file, nil
	}
	submission.Atespace = connection{cmd: cmd}.atespace()
	if err != nil {
		return err
	}
	submission.Key = f.key
	repo, err := f.openRepository(cmd.Context(), &submission)
	if err != nil {
		return err
	}
	// If the reader of its output goes away, the command still sees the run through, and cleans up.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)

	ctx := cmd.Context()
	var (
		creds     client.Credentials
		throwaway Throwaway
		// unsaved is why the run's work has not been brought home.
		unsaved error
	)
	if f.local {
		if throwaway, err = opts.Local(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		creds = throwaway.Credentials
		defer func() { err = errors.Join(err, throwaway.Stop(unsaved != nil)) }()
		var forget context.CancelFunc
		ctx, forget = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer forget()
	} else if creds, err = credentials(); errors.Is(err, client.ErrNoCredentials) && opts.Local != nil {
		return fmt.Errorf("%w\nTo run it on this machine, with no gateway, add --local", err)
	} else if err != nil {
		return err
	}
	s, err := open(cmd, creds)
	if err != nil {
		return err
	}
	defer s.Close()

	if repo != nil {
		if len(repo.Uncommitted) > 0 {
			s.tell("The run starts from %.12s. Uncommitted changes stay behind: %s.", repo.Source.Commit, display.Some(repo.Uncommitted))
		}
		if err := s.Send(ctx, repo); err != nil {
			return err
		}
	}

	// A submission that is interrupted may have started a run, which can be cancelled only if its ID arrives.
	submitting, done := lingering(ctx, 5*time.Second)
	run, joined, err := s.Submit(submitting, submission)
	if done(); err != nil {
		return err
	}
	if warn(cmd, run.Warnings); f.detach {
		return s.print(string(run.ID) + "\n")
	}
	verb := "Started"
	if joined {
		verb = "Joined"
	}
	s.tell("%s %s: %s, %s.", verb, run.ID, run.Workflow, display.Plural(len(run.Tasks), "task"))
	err = (&follower{connection: s, run: run, owned: !joined, local: f.local, throwaway: throwaway, json: f.json, deny: f.onApproval == "deny", junit: f.junit}).follow(ctx)
	if len(run.Repos) == 0 && !f.local && !slices.ContainsFunc(run.Tasks, func(t proto.Task) bool { return t.Agent }) {
		return err
	}
	unsaved = f.offerWork(context.WithoutCancel(ctx), s, run.ID)
	if unsaved != nil && f.local {
		s.tell("%s", throwaway.howToReopen())
	}
	return errors.Join(err, unsaved)
}

func looksLikeFile(name string) bool {
	return name == "" || strings.ContainsAny(name, `/\`) || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}

// openRepository returns nil without --repo. It completes the submission either way.
func (f *runFlags) openRepository(ctx context.Context, s *client.Submission) (*client.Repository, error) {
	if f.repo == "" {
		if s.Saved != "" || bytes.Contains(s.Workflow, []byte("workspaces")) { // others make no commits, and need not wait for git
			s.Author = client.AuthorIn(ctx, ".")
		}
		return nil, nil
	}
	repo, err := client.OpenRepository(ctx, f.repo)
	if err != nil {
		return nil, usagef("--repo %w", err)
	}
	s.Source, s.Author = &repo.Source, repo.Author
	return repo, nil
}

// lingering returns a context that ends a while after ctx does.
func lingering(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() { stop(); cancel() }
}

// Package commits is how commits travel: as git bundles that name the commits
// they build on, and are merged in a fixed order where they meet. The git program does the work.
package commits

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
)

// Git runs git in one repository. Its error is an [*Error] if git ran and failed.
type Git func(ctx context.Context, call Call) error

// MaxPathspecs is how many paths are worth naming to git, which tries each on every file.
const MaxPathspecs = 100

// Nowhere is git's name for the null device on every system. Some builds for Windows refuse NUL.
const Nowhere = "/dev/null"

// Call is one use of git.
type Call struct {
	Args []string
	// Env holds further KEY=VALUE pairs.
	Env    []string
	Stdin  io.Reader
	Stdout io.Writer
	// Stderr, if set, also gets what git says when it does not fail.
	Stderr io.Writer
}

// Error is git's own complaint.
type Error struct {
	Code   int
	Stderr string
}

// progressLine matches what git says of how far it has got.
var progressLine = lazy.Regexp(`(?m)^(.*\d+% \(\d+/\d+\)[^\r\n]*|.*, done\. *|(remote: )?Total \d+ .*)[\r\n]`)

func (e *Error) Error() string {
	if strings.HasPrefix(e.Stderr, "fatal: not a git repository (or any") { // a newcomer's mistake, and no fault of git's
		return "this folder is not in a git repository"
	}
	text := strings.TrimSpace(progressLine().ReplaceAllString(e.Stderr, ""))
	return fmt.Sprintf("git: %s", strings.ReplaceAll(text[max(len(text)-1000, 0):], "\n", " "))
}

// Refused reports whether git ran and answered no, as it does with exit code 1.
func Refused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == 1
}

// Own returns git as the user has set it up, for the user's own repository.
func Own(dir string) Git { return host(dir, os.Environ()) }

// Clean returns git without the user's settings, logins and hooks. It must
// never be used in a repository that a task has been able to write to.
func Clean(dir string) Git {
	return host(dir, []string{
		"PATH=" + os.Getenv("PATH"), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "HOME=" + Nowhere, "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + Nowhere, "GIT_ATTR_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
	}).Config("gc.auto", "0", "maintenance.auto", "false", "core.quotePath", "false", "core.longpaths", "true", "index.version", "2")
}

func host(dir string, env []string) Git {
	return func(ctx context.Context, call Call) error {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, "git", call.Args...)
		cmd.Dir, cmd.Env, cmd.WaitDelay = dir, slices.Concat(env, call.Env), time.Second
		cmd.Stdin, cmd.Stdout, cmd.Stderr = call.Stdin, call.Stdout, &stderr
		if call.Stderr != nil {
			cmd.Stderr = io.MultiWriter(&stderr, call.Stderr)
		}
		err := cmd.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return cmp.Or[error](ctx.Err(), &Error{exit.ExitCode(), stderr.String()})
		}
		return err
	}
}

// Env returns git with more variables.
func (g Git) Env(env ...string) Git {
	return func(ctx context.Context, call Call) error {
		call.Env = slices.Concat(env, call.Env)
		return g(ctx, call)
	}
}

// Config returns git with more settings, given as keys and values in turn.
func (g Git) Config(settings ...string) Git {
	var flags []string
	for setting := range slices.Chunk(settings, 2) {
		flags = append(flags, "-c", setting[0]+"="+setting[1])
	}
	return g.with(flags...)
}

// In returns git in one of its folders.
func (g Git) In(dir string) Git { return g.with("-C", dir) }

func (g Git) with(flags ...string) Git {
	return func(ctx context.Context, call Call) error {
		call.Args = slices.Concat(flags, call.Args)
		return g(ctx, call)
	}
}

// As returns git that makes commits in someone's name.
func (g Git) As(author proto.Author) Git { return g.Env(Identity(author)...) }

// Identity returns the variables that put commits in someone's name.
func Identity(author proto.Author) []string {
	return []string{
		"GIT_AUTHOR_NAME=" + author.Name, "GIT_AUTHOR_EMAIL=" + author.Email,
		"GIT_COMMITTER_NAME=" + author.Name, "GIT_COMMITTER_EMAIL=" + author.Email,
	}
}

// Args returns an argument for each of the IDs, with prefix before it.
func Args(prefix string, ids ...proto.CommitID) (args []string) {
	for _, id := range ids {
		args = append(args, prefix+string(id))
	}
	return args
}

// Given returns git that reads the items from its standard input, each followed by end.
func Given[T ~string](g Git, items []T, end string) Git {
	var input strings.Builder
	for _, item := range items {
		input.WriteString(string(item) + end)
	}
	return func(ctx context.Context, call Call) error {
		call.Stdin = strings.NewReader(input.String())
		return g(ctx, call)
	}
}

// Stream has read take what git prints, as it prints it. Whatever read leaves is dropped.
func (g Git) Stream(ctx context.Context, read func(*bufio.Reader) error, args ...string) error {
	r, w := io.Pipe()
	var running sync.WaitGroup
	defer running.Wait()
	defer r.Close()
	running.Go(func() { w.CloseWithError(g(ctx, Call{Args: args, Stdout: w})) })
	if err := read(bufio.NewReaderSize(r, 64<<10)); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, r)
	return err
}

// Do runs git for its effect.
func (g Git) Do(ctx context.Context, args ...string) error { return g(ctx, Call{Args: args}) }

// Text returns what git prints, without the last line end.
func (g Git) Text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g(ctx, Call{Args: args, Stdout: &out})
	return strings.TrimSuffix(out.String(), "\n"), err
}

// List returns what git prints as items that end in NUL.
func (g Git) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Text(ctx, args...)
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(item string) bool { return item == "" }), err
}

// IDs returns the object IDs that git prints.
func (g Git) IDs(ctx context.Context, args ...string) (ids []proto.CommitID, err error) {
	out, err := g.Text(ctx, args...)
	for word := range strings.FieldsSeq(out) {
		if ids = append(ids, proto.CommitID(word)); err == nil && !ids[len(ids)-1].Valid() {
			err = fmt.Errorf("git printed %.80q where a SHA-1 should be. Repositories that use SHA-256 are not supported", word)
		}
	}
	return ids, err
}

// ID returns the one object ID that git prints.
func (g Git) ID(ctx context.Context, args ...string) (proto.CommitID, error) {
	ids, err := g.IDs(ctx, args...)
	if err != nil || len(ids) != 1 {
		return "", cmp.Or(err, fmt.Errorf("git %s printed no single ID", args[0]))
	}
	return ids[0], nil
}

// Has reports whether the repository has a commit.
func (g Git) Has(ctx context.Context, id proto.CommitID) bool {
	return id.Valid() && g.Env("GIT_NO_LAZY_FETCH=1").Do(ctx, "cat-file", "-e", string(id)) == nil
}

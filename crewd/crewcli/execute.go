package crewcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitCancelled   = 3
	exitUnreachable = 4
	// exitInterrupted is a shell's, for a command that stopped before it knew the outcome.
	exitInterrupted = 130
)

// Execute runs a program's root command, reports its error, and returns the exit code.
//
// The first SIGINT or SIGTERM cancels the command's context, and a second ends
// the process. An error with an `ExitCode() int` method chooses its own code,
// and one whose message is empty prints nothing.
func Execute(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return execute(ctx, root, os.Args[1:])
}

func execute(ctx context.Context, root *cobra.Command, args []string) int {
	root.SetArgs(args)
	root.SilenceErrors, root.SilenceUsage = true, true
	started := false
	addBuiltins(root)
	prepare(root, &started)
	cmd, err := checkCommand(root, args)
	if err == nil {
		cmd, err = root.ExecuteContextC(ctx)
	}
	if err == nil {
		return 0
	}
	code, hint := classify(err)
	if !started && code == exitFailed {
		code, hint = exitUsage, fmt.Sprintf("See `%s --help`.", cmd.CommandPath())
	}
	message, prefix := strings.TrimSpace(err.Error()), root.Name()+": "
	if e, ok := errors.AsType[*proto.Error](err); ok && len(e.Problems) > 0 {
		prefix = "" // Editors look for FILE:LINE:COL at the start of a line.
	}
	if message != "" && code != exitInterrupted {
		fmt.Fprintln(root.ErrOrStderr(), strings.TrimSpace(display.Text(prefix+message+"\n"+hint)))
	}
	return code
}

// prepare has every command explain a wrong number of arguments, and set started once cobra has accepted them and its flags.
func prepare(cmd *cobra.Command, started *bool) {
	if cmd.Args != nil {
		cmd.Args = explained(cmd.Args)
	}
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		prepare(child, started)
	}
}

type exitCoder interface {
	error
	ExitCode() int
}

// classify returns an error's exit code, and a next step if it has none of its own.
func classify(err error) (code int, hint string) {
	if e, ok := errors.AsType[exitCoder](err); ok {
		return e.ExitCode(), ""
	}
	switch {
	case errors.Is(err, context.Canceled):
		return exitInterrupted, ""
	case errors.Is(err, pairing.ErrUntrusted):
		return exitUnreachable, "Log in with a new code from `axcrew invite --role ROLE`, or set AXCREW_PIN to the pin that `axcrew status` shows on the gateway."
	case errors.Is(err, client.ErrUnreachable):
		return exitUnreachable, "Check that `axcrew up` is running, and that this machine can reach that address."
	case errors.Is(err, client.ErrNoCredentials):
		return exitUnreachable, ""
	}
	switch proto.CodeOf(err) {
	case proto.CodeInvalid, proto.CodeTooLarge, proto.CodeNotFound:
		return exitUsage, ""
	case proto.CodeUnauthorized:
		if os.Getenv("AXCREW_TOKEN") != "" {
			hint = "AXCREW_TOKEN is set, and wins over a login. Correct it, or unset it."
		}
		return exitUnreachable, hint
	case proto.CodeForbidden, proto.CodeUnavailable:
		return exitUnreachable, ""
	default:
		return exitFailed, ""
	}
}

// exitError is an error with its own exit code.
type exitError struct {
	error
	code int
}

func (e exitError) ExitCode() int { return e.code }
func (e exitError) Unwrap() error { return e.error }

// exitSilently is for an outcome that has been shown already.
func exitSilently(code int) error { return exitError{errors.New(""), code} }

func usagef(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitUsage}
}

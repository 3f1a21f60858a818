package crewcli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/proto"
)

// resizeCheck is how often the terminal's size is read. Only some systems have a signal for a change.
const resizeCheck = 200 * time.Millisecond

func sshCommand() *cobra.Command {
	var tty bool
	cmd := inAtespace(&cobra.Command{
		Use:   "ssh RUN/TASK | [task] NAME  [-- COMMAND...]",
		Short: "Open a shell, or run a command, inside a task that has debug: true",
		Long: `Open a shell, or run a command, inside a task that has debug: true. Exits as the command does.
The task's sandbox stays for an hour after its own command has ended.`,
		Example: "  axcrew ssh my-task\n  axcrew ssh run_k3v7q2m5xw4a/test -- ls -la /workspace",
		Args:    cobra.MinimumNArgs(1),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			run, task, command, err := s.target(ctx, args)
			if err != nil {
				return err
			}
			code, err := s.ssh(ctx, run, task, proto.Shell{Command: command}, tty)
			if err == nil && code != 0 {
				err = exitSilently(code)
			}
			return err
		}),
	})
	cmd.Flags().BoolVarP(&tty, "tty", "t", false, "give a COMMAND a terminal too")
	return cmd
}

func (s connection) ssh(ctx context.Context, run proto.RunID, task string, request proto.Shell, tty bool) (int, error) {
	in := int(os.Stdin.Fd())
	tty = tty || len(request.Command) == 0 && term.IsTerminal(in)
	if tty {
		request.Rows, request.Cols = terminalSize()
	}
	shell, err := s.Shell(ctx, run, task, request)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if tty && term.IsTerminal(in) {
		before, err := term.MakeRaw(in)
		if err != nil {
			return 0, err
		}
		defer func() { _ = term.Restore(in, before) }()
		go followSize(ctx, shell, request.Rows, request.Cols)
	}
	go shell.Feed(ctx, s.cmd.InOrStdin()) // a read of a terminal cannot be interrupted, so this is not waited for
	return shell.Wait(ctx, s.cmd.OutOrStdout(), s.cmd.ErrOrStderr())
}

func terminalSize() (rows, cols uint16) {
	if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 && height > 0 {
		return uint16(height), uint16(width)
	}
	return 24, 80
}

func followSize(ctx context.Context, shell *client.Shell, rows, cols uint16) {
	for ticks := time.Tick(resizeCheck); ctx.Err() == nil; <-ticks {
		if r, c := terminalSize(); r != rows || c != cols {
			rows, cols = r, c
			shell.Resize(ctx, rows, cols)
		}
	}
}

// Package command holds the commands of ax that work with the agent on this machine.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/config"
)

// Commands returns run, sessions, goal and trust.
func Commands() []*cobra.Command {
	return []*cobra.Command{runCommand(), sessionsCommand(), goalCommand(), trustCommand()}
}

// Execute runs root, reports any error, and returns the exit code: 2 for a
// mistake in usage, the error's own if it has a method "ExitCode() int", or else 1.
// An interrupt ends the command's context, and a second one the process.
func Execute(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	began := false
	onBegin(root, func() { began = true })
	root.SilenceErrors, root.SilenceUsage = true, true
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	root.PrintErrf("%s: %s\n", root.Name(), printable(err.Error()))
	if coded, ok := errors.AsType[exitCoder](err); ok {
		return coded.ExitCode()
	}
	if !began {
		root.PrintErrf("See `%s --help`.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

// onBegin tells when a command gets past its flags and arguments.
func onBegin(cmd *cobra.Command, tell func()) {
	if !cmd.Runnable() && cmd.HasParent() { // Otherwise cobra takes an unknown subcommand for a call for help.
		cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			tell()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		onBegin(sub, tell)
	}
}

type exitCoder interface {
	error
	ExitCode() int
}

type badInput struct{ error }

func (badInput) ExitCode() int { return 2 }

func badInputf(format string, args ...any) error { return badInput{fmt.Errorf(format, args...)} }

// A place is where a command is run: by which user, in which folder.
type place struct {
	config config.Config
	// dir is the current folder, free of links.
	dir string
}

// here adapts a command that needs the user's settings.
func here(run func(cmd *cobra.Command, p place, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		var p place
		home, err := config.Home()
		if err != nil {
			return err
		}
		if p.config, err = config.Load(home); err != nil {
			return err
		}
		if p.dir, err = os.Getwd(); err != nil {
			return err
		}
		if p.dir, err = filepath.EvalSymlinks(p.dir); err != nil {
			return err
		}
		return run(cmd, p, args)
	}
}

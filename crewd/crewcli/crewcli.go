// Package crewcli holds the commands that act on a gateway from outside. Both
// axcrew and ax offer them, so nothing here links the server.
package crewcli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// Options are what a program adds to the commands.
type Options struct {
	// Local starts a throwaway gateway and device for `run --local`. They must last
	// until they are stopped: ctx is not cancelled by a signal, so that an
	// interrupted run can be cancelled in good order. If nil, there is no such flag.
	Local func(ctx context.Context) (Throwaway, error)
}

// Throwaway is a gateway and a device for one run.
type Throwaway struct {
	Credentials client.Credentials
	Home        string
	// SessionOf returns the ID of the session that an attempt has begun, which outlives both. It is empty if there is none.
	SessionOf func(proto.AttemptID) string
	// Stop ends both, and removes Home unless it is to be kept.
	Stop func(keep bool) error
}

func (t Throwaway) howToReopen() string {
	return fmt.Sprintf("Its work stays in %s. To pull it, set AXCREW_HOME to that, and start `axcrew up --local`.", t.Home)
}

// Commands returns the control commands.
func Commands(opts Options) []*cobra.Command {
	return []*cobra.Command{
		initCommand(), doCommand(opts), runCommand(opts), validateCommand(), waitCommand(), watchCommand(), logsCommand(), getCommand(), describeCommand(),
		approveCommand(), denyCommand(), answerCommand(), replyCommand(), steerCommand(), cancelCommand(), retryCommand(), replayCommand(),
		applyCommand(), deleteCommand(), suspendCommand(), resumeCommand(), sshCommand(), scheduleCommand(), triggerCommand(), notifyCommand(),
		pullCommand(), prCommand(), diffCommand(), artifactsCommand(),
		forwardCommand(), mcpCommand(), dashboardCommand(), inviteCommand(), loginCommand(), tokenCommand(), revokeCommand(), drainCommand(), statusCommand(), backupCommand(),
	}
}

// connection is one command's use of a gateway.
type connection struct {
	*client.Client
	cmd *cobra.Command
}

// connected makes a RunE of a function that needs the user's gateway.
func connected(run func(ctx context.Context, s connection, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return connect(cmd, func(s connection) error { return run(cmd.Context(), s, args) })
	}
}

// connect lends use a connection to the user's gateway.
func connect(cmd *cobra.Command, use func(connection) error) error {
	creds, err := credentials()
	if err != nil {
		return err
	}
	s, err := open(cmd, creds)
	if err != nil {
		return err
	}
	defer s.Close()
	return use(s)
}

func credentials() (client.Credentials, error) {
	home, _ := pairing.Home() // With no home, the environment may still say enough.
	return client.LoadCredentials(home)
}

func open(cmd *cobra.Command, creds client.Credentials) (connection, error) {
	c, err := client.New(creds)
	if err != nil {
		return connection{}, usagef("%w\nCheck AXCREW_URL and AXCREW_TOKEN.", err)
	}
	s := connection{c, cmd}
	c.OnOutage = func(err error) { s.tell("%s", outage(err)) }
	return s, nil
}

func outage(err error) string { return display.Line(firstLine(err)) + ". Still trying." }

func firstLine(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}

// print writes data.
func (s connection) print(text string) error {
	_, err := fmt.Fprint(s.cmd.OutOrStdout(), text)
	return err
}

// tell writes a line of progress.
func (s connection) tell(format string, args ...any) {
	fmt.Fprintln(s.cmd.ErrOrStderr(), display.Line(fmt.Sprintf(format, args...)))
}

// pairs reads the values of a repeated KEY=VALUE flag.
func pairs(flag string, values []string) (map[string]string, error) {
	all := map[string]string{}
	for _, pair := range values {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, usagef("--%s takes KEY=VALUE, not %q", flag, pair)
		}
		if _, twice := all[key]; twice {
			return nil, usagef("--%s sets %q twice. Keep one", flag, key)
		}
		all[key] = value
	}
	return all, nil
}

// splitTask reads RUN or RUN/TASK.
func splitTask(name string) (proto.RunID, string) {
	run, task, _ := strings.Cut(name, "/")
	return proto.RunID(run), task
}

func findTask(run proto.Run, name string) (proto.Task, error) {
	var names []string
	for _, t := range run.Tasks {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return proto.Task{}, proto.Errorf(proto.CodeNotFound, "run %s has no task %q", run.ID, name).WithHint("It has %s.", display.Some(names))
}

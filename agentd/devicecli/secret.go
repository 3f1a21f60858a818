package devicecli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/proto"
)

func secretCommand() *cobra.Command {
	const example = "  ax secret set release token < token.txt"
	var ci bool
	set := &cobra.Command{
		Use:     "set NAME KEY",
		Short:   "Store a value, read from standard input",
		Example: example,
		Args:    cobra.ExactArgs(2),
		RunE: withStore(func(cmd *cobra.Command, store secret.Store, args []string) error {
			value, err := readValue(cmd)
			if err != nil {
				return err
			}
			s := secret.Secret{SecretRef: proto.SecretRef{Name: args[0], Key: args[1]}, Value: value, CI: ci}
			if err := s.Check(); err != nil {
				return badInput{err}
			}
			return store.Set(s)
		}),
	}
	set.Flags().BoolVar(&ci, "ci", false, "also give it to runs that a ci token submitted")

	list := &cobra.Command{
		Use:     "list",
		Short:   "List the secrets' names",
		Example: "  ax secret list",
		Args:    cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, store secret.Store, _ []string) error {
			secrets, err := store.List()
			for _, s := range secrets {
				line := s.Name + " " + s.Key
				if s.CI {
					line += " --ci"
				}
				fmt.Fprintln(cmd.OutOrStdout(), line)
			}
			return err
		}),
	}

	remove := &cobra.Command{
		Use:     "delete NAME KEY",
		Short:   "Delete a secret",
		Example: "  ax secret delete release token",
		Args:    cobra.ExactArgs(2),
		RunE: withStore(func(_ *cobra.Command, store secret.Store, args []string) error {
			ref := proto.SecretRef{Name: args[0], Key: args[1]}
			found, err := store.Delete(ref)
			if err == nil && !found {
				err = fmt.Errorf("there is no secret %s\nList them with: ax secret list", ref)
			}
			return err
		}),
	}

	cmd := &cobra.Command{Use: "secret", Short: "Keep secrets for tasks on this device", Example: example}
	cmd.AddCommand(set, list, remove)
	return cmd
}

func withStore(run func(*cobra.Command, secret.Store, []string) error) func(*cobra.Command, []string) error {
	return inDir(func(cmd *cobra.Command, dir string, args []string) error {
		return run(cmd, secret.In(filepath.Dir(dir)), args)
	})
}

// readValue reads without echo on a terminal. A value of one line loses the
// line end that echo or an editor gave it; one of several, such as a key, is kept whole.
func readValue(cmd *cobra.Command) (string, error) {
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		fmt.Fprint(cmd.ErrOrStderr(), "Value: ")
		defer fmt.Fprintln(cmd.ErrOrStderr())
		value, err := term.ReadPassword(stdin)
		return string(value), err
	}
	data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 2*secret.MaxBytes))
	value := strings.TrimPrefix(string(data), "\ufeff")
	if line := strings.TrimRight(value, "\r\n"); !strings.Contains(line, "\n") {
		value = line
	}
	return value, err
}

// Package devicecli has the commands by which a machine's owner runs it as a device.
package devicecli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/device"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// Commands returns `crew`, `secret` and `doctor`.
func Commands() []*cobra.Command {
	crew := &cobra.Command{
		Use:     "crew",
		Short:   "Make this machine a device in a crew",
		Example: "  ax crew pair CODE\n  ax crew connect",
	}
	crew.AddCommand(pairCommand(), connectCommand(), installCommand(), uninstallCommand(), statusCommand(), agentsCommand(), clearCommand(), unpairCommand())
	return []*cobra.Command{crew, secretCommand(), doctorCommand()}
}

// badInput is an error in what the user typed.
type badInput struct{ error }

func (badInput) ExitCode() int { return 2 }

// inDir adapts a function that works in the device's folder.
func inDir(run func(cmd *cobra.Command, dir string, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, err := config.Home()
		if err != nil {
			return err
		}
		return run(cmd, filepath.Join(home, "crew"), args)
	}
}

func pairCommand() *cobra.Command {
	var gateway, name string
	var pairs []string
	cmd := &cobra.Command{
		Use:     "pair CODE",
		Short:   "Join the crew that an invitation is for",
		Example: "  ax crew pair CODE\n  ax crew pair CODE --name build-box --label gpu=yes",
		Args:    cobra.ExactArgs(1),
		RunE: inDir(func(cmd *cobra.Command, dir string, args []string) error {
			code, err := pairing.ParseCode(args[0])
			if err != nil {
				return badInput{err}
			}
			code.URL = cmp.Or(strings.TrimRight(gateway, "/"), code.URL)
			labels, err := parseLabels(pairs)
			if err = cmp.Or(err, pairing.CheckURL(code.URL)); err != nil {
				return badInput{err}
			}
			id, err := device.Pair(cmd.Context(), dir, code, name, labels)
			if _, unreachable := errors.AsType[*url.Error](err); unreachable {
				return fmt.Errorf("%w\nCheck that `axcrew up` is running there. If this machine knows it by another address, add --gateway URL", err)
			} else if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Paired with %s as %s (%s).\nTo take tasks, run: ax crew connect\nTo take them whenever you are logged in: ax crew install\n", id.URL, id.Name, id.Device)
			adviseOnSandbox(cmd, filepath.Dir(dir))
			return nil
		}),
	}
	cmd.Flags().StringVar(&gateway, "gateway", "", "reach the gateway at this `URL` instead of the one in the code")
	cmd.Flags().StringVar(&name, "name", "", "the device's name (default: the host name)")
	cmd.Flags().StringArrayVar(&pairs, "label", nil, "a `KEY=VALUE` by which tasks can choose this device")
	return cmd
}

func parseLabels(pairs []string) (proto.Labels, error) {
	labels := proto.Labels{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("the label %q has no value: write it as KEY=VALUE", pair)
		}
		labels[key] = value
	}
	return labels, labels.Check()
}

func connectCommand() *cobra.Command {
	var slots int
	cmd := &cobra.Command{
		Use:     "connect",
		Short:   "Take tasks from the gateway until interrupted",
		Example: "  ax crew connect --slots 2",
		Args:    cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir string, _ []string) error {
			if cmd.Flags().Changed("slots") && slots < 1 {
				return badInput{errors.New("--slots must be at least 1")}
			}
			noteSettings(dir)
			return device.Run(cmd.Context(), device.Options{Dir: dir, Slots: slots, Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))})
		}),
	}
	cmd.Flags().IntVar(&slots, "slots", 0, "how many tasks run at once (default: crew.slots, or one for each processor and at least 4)")
	return cmd
}

func statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show which crew this device is in, whether it is running, and what it has cached",
		Example: "  ax crew status",
		Args:    cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir string, _ []string) error {
			err := showDevice(cmd.OutOrStdout(), dir)
			local := device.LocalDir(filepath.Dir(dir))
			if _, missing := os.Stat(local); missing == nil {
				err = cmp.Or(err, showCache(cmd.OutOrStdout(), "Cache of --local runs:", local))
			}
			return err
		}),
	}
}

func showDevice(w io.Writer, dir string) error {
	id, err := device.LoadIdentity(dir)
	if err != nil {
		return err
	}
	daemon := "not running (start it with: ax crew connect)"
	if device.Running(dir) {
		daemon = "running"
		if advice := restartAdvice(dir); advice != "" {
			daemon += ", but " + advice
		}
	}
	fmt.Fprintf(w, "Device:   %s (%s)\nGateway:  %s\nDaemon:   %s\n", id.Name, id.Device, id.URL, daemon)
	return showCache(w, "Cache:", dir)
}

func unpairCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unpair",
		Short:   "Delete this device's key, journal and workspaces",
		Example: "  ax crew unpair",
		Args:    cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir string, _ []string) error {
			id, unreadable := device.LoadIdentity(dir)
			if errors.Is(unreadable, device.ErrNotPaired) {
				return unreadable
			}
			spared, err := device.Unpair(dir)
			if err != nil {
				return err
			}
			for _, folder := range spared {
				fmt.Fprintln(cmd.ErrOrStderr(), "Work that was never handed on is left in", folder)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Unpaired. To take it off the gateway's list too, run there: axcrew revoke %s\n", cmp.Or(id.Device, "DEVICE"))
			return nil
		}),
	}
}

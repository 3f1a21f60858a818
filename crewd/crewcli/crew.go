package crewcli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

func revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke DEVICE",
		Short:   "Cut a device off, or withdraw an invitation",
		Long:    "Cut off the device with this name or ID, at once and for good. Its tasks are lost.\nGiven an invitation's ID, withdraw that.",
		Example: "  axcrew revoke old-laptop\n  axcrew revoke inv_c5n2xq7km4wa",
		Args:    cobra.ExactArgs(1),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			device, err := s.RevokeDevice(ctx, args[0])
			if err == nil {
				s.tell("Revoked %s (%s). To come back, it must pair again.", device.Name, device.ID)
			}
			if proto.CodeOf(err) == proto.CodeNotFound && strings.HasPrefix(args[0], "inv_") {
				if err = s.WithdrawInvitation(ctx, proto.InvitationID(args[0])); err == nil {
					s.tell("Withdrew %s.", args[0])
				}
			}
			return err
		}),
	}
}

func drainCommand() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{
		Use:     "drain DEVICE",
		Short:   "Let a device finish its tasks, and give it no more",
		Example: "  axcrew drain mac-mini\n  axcrew drain --undo mac-mini",
		Args:    cobra.ExactArgs(1),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			change := s.DrainDevice
			if undo {
				change = s.UndrainDevice
			}
			device, err := change(ctx, args[0])
			switch {
			case err != nil:
			case undo:
				s.tell("%s takes work again.", device.Name)
			default:
				s.tell("%s has %s left, and takes no more until `axcrew drain --undo %[1]s`.", device.Name, display.Plural(device.Running, "task"))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "give it work again")
	return cmd
}

func statusCommand() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the gateway, and what its crew is doing",
		Example: "  axcrew status\n  axcrew status -o json",
		Args:    cobra.NoArgs,
		RunE: connected(func(ctx context.Context, s connection, _ []string) error {
			status, err := s.Status(ctx)
			if err != nil {
				return err
			}
			if output != "" {
				return s.encode(output, status)
			}
			var nodes []string
			for _, node := range status.Nodes {
				switch {
				case node.Leader:
					node.URL += " (leader)"
				case !node.Current:
					node.URL += " (away or behind)"
				}
				nodes = append(nodes, node.URL)
			}
			return s.print(fields(
				"Gateway", status.URL, "Nodes", strings.Join(nodes, ", "), "Version", status.Version, "Started", display.When(status.StartedAt), "Pin", status.Pin,
				"You", fmt.Sprintf("%s (%s)", status.You.Name, status.You.Role),
				"Devices", countDevices(status.Devices),
				"Runs", fmt.Sprint(status.RunsRunning, " running"), "Approvals", fmt.Sprint(status.ApprovalsPending, " pending"),
			))
		}),
	}
	output.addTo(cmd)
	return cmd
}

// countDevices says how many devices are in each state, and what to do if none is connected.
func countDevices(counts map[proto.DeviceStatus]int) string {
	var parts []string
	for _, state := range []proto.DeviceStatus{proto.DeviceOnline, proto.DeviceDraining, proto.DeviceUnreachable, proto.DeviceOutdated} {
		if n := counts[state]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", state))
		}
	}
	switch {
	case len(parts) == 0:
		return "none. Pair one with a code from `axcrew invite`"
	case len(parts) == 1 && counts[proto.DeviceUnreachable] > 0:
		return parts[0] + ". A device takes tasks while it runs `ax crew connect`"
	}
	return strings.Join(parts, ", ")
}

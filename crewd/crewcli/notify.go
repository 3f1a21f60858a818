package crewcli

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/proto"
)

var notifierKind = kind[proto.Notifier]{
	singular: "notifier", empty: "Add one with `axcrew notify add NAME URL --format FORMAT`.",
	list:   unfiltered((*client.Client).Notifiers),
	names:  func(n proto.Notifier) []string { return []string{n.Name} },
	header: []string{"NAME", "FORMAT", "ON", "ERROR"},
	row: func(n proto.Notifier) []string {
		return []string{n.Name, string(n.Format), strings.Join(n.On, ","), n.Error}
	},
	detail: func(n proto.Notifier) string {
		return fields("Notifier", n.Name, "Format", string(n.Format), "On", strings.Join(n.On, ", "), "Done up to", fmt.Sprint(n.Seq), "Error", n.Error)
	},
}

func notifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "notify",
		Short:   "Have approvals and finished runs posted to a webhook, Slack or ntfy",
		Example: "  axcrew notify add team \"$SLACK_URL\" --format slack\n  axcrew get notifiers",
	}
	cmd.AddCommand(addNotifierCommand(), &cobra.Command{
		Use: "remove NAME", Short: "Delete a notifier", Example: "  axcrew notify remove team", Args: cobra.ExactArgs(1),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			_, err := s.DeleteNotifier(ctx, args[0])
			if err == nil {
				s.tell("Removed %s.", args[0])
			}
			return err
		}),
	})
	return cmd
}

func addNotifierCommand() *cobra.Command {
	var spec proto.NotifierSpec
	cmd := &cobra.Command{
		Use:   "add NAME URL",
		Short: "Add a notifier, or replace one",
		Long: `Add a notifier, or replace one. Its URL and secret cannot be read back.

AXCREW_NOTIFY_SECRET is a webhook's signing secret, or an access token for ntfy. A webhook without one gets a new one, which is printed.`,
		Example: "  axcrew notify add phone https://ntfy.example.com/crew --format ntfy --on permission.requested,run.failed",
		Args:    cobra.ExactArgs(2),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			spec.URL, spec.Secret = args[1], os.Getenv("AXCREW_NOTIFY_SECRET")
			made := spec.Format == proto.FormatWebhook && spec.Secret == ""
			if made {
				key := make([]byte, 32)
				rand.Read(key)
				spec.Secret = "whsec_" + base64.StdEncoding.EncodeToString(key)
			}
			saved, err := s.SaveNotifier(ctx, args[0], spec)
			if err != nil {
				return err
			}
			if s.tell("%s will be told of %s.", saved.Name, strings.Join(saved.On, ", ")); !made {
				return nil
			}
			s.tell("Its requests are signed with this secret, which is not shown again:")
			return s.print(spec.Secret + "\n")
		}),
	}
	cmd.Flags().StringVar((*string)(&spec.Format), "format", "", "webhook, slack or ntfy")
	cmd.Flags().StringSliceVar(&spec.On, "on", nil, "the `KINDS` to tell of (default permission.requested,run.completed,run.failed,run.cancelled)")
	_ = cmd.MarkFlagRequired("format")
	return cmd
}

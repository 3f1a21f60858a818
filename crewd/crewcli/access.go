package crewcli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const rolesHelp = `Roles:
  admin     everything
  operator  run, cancel, approve
  approver  read, approve
  ci        run, read, cancel its own runs
  viewer    read`

var peopleRoles = []string{"admin", "operator", "approver", "ci", "viewer"}

func checkRole(role proto.Role, choices []string) error {
	if !slices.Contains(choices, string(role)) {
		return usagef("--role must be one of: %s", strings.Join(choices, ", "))
	}
	return nil
}

func inviteCommand() *cobra.Command {
	var (
		request proto.InvitationRequest
		labels  []string
	)
	cmd := &cobra.Command{
		Use:     "invite",
		Short:   "Print a one-time code that admits a device or a person",
		Long:    "Print a one-time code that admits a device or, with --role, a person.\nThe role node admits another node of the gateway, which gets all of its keys.\n\n" + rolesHelp,
		Example: "  axcrew invite --label gpu=yes\n  axcrew invite --role approver --ttl 1h",
		Args:    cobra.NoArgs,
		RunE: connected(func(ctx context.Context, s connection, _ []string) (err error) {
			request.Labels, err = pairs("label", labels)
			if err = cmp.Or(err, checkRole(request.Role, append([]string{"device", "node"}, peopleRoles...))); err != nil {
				return err
			}
			invitation, err := s.Invite(ctx, request)
			if err != nil {
				return err
			}
			if err := s.print(invitation.Code + "\n"); err != nil {
				return err
			}
			next := cmp.Or(map[proto.Role]string{
				proto.RoleDevice: "ax crew pair CODE", proto.RoleNode: "axcrew up --url URL --join CODE",
			}[invitation.Role], "axcrew login CODE")
			s.tell("Use it with `%s`. It works once, and expires %s.", next, display.When(invitation.ExpiresAt))
			if slices.Contains(peopleRoles, string(invitation.Role)) {
				s.tell("Or open this in a browser: %s", invitation.Link())
			}
			if pairing.OnLoopback(invitation.URL) {
				s.tell("Its address, %s, works on this machine only. For others, start the gateway with `axcrew up --url https://HOST:8765`.", invitation.URL)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar((*string)(&request.Role), "role", "device", "the `ROLE` that it grants")
	cmd.Flags().StringArrayVar(&labels, "label", nil, "give the device a label that it cannot change, as `KEY=VALUE`")
	cmd.Flags().TextVar(&request.TTL, "ttl", proto.Duration(10*time.Minute), "the `DURATION` for which it works")
	return cmd
}

func tokenCommand() *cobra.Command {
	var request proto.TokenRequest
	create := &cobra.Command{
		Use:     "create --role ROLE",
		Short:   "Print a new token",
		Long:    "Print a new token, for CI or a script to use as AXCREW_TOKEN. It is shown this once.\n\n" + rolesHelp,
		Example: "  axcrew token create --role ci --name github --ttl 720h",
		Args:    cobra.NoArgs,
		RunE: connected(func(ctx context.Context, s connection, _ []string) error {
			if err := checkRole(request.Role, peopleRoles); err != nil {
				return err
			}
			token, err := s.CreateToken(ctx, request)
			if err != nil {
				return err
			}
			if err := s.print(token.Secret + "\n"); err != nil {
				return err
			}
			s.tell("That is %s (%s), which expires %s.", token.ID, token.Role, cmp.Or(display.When(token.ExpiresAt), "never"))
			if status, err := s.Status(ctx); err == nil && status.Pin != "" {
				s.tell("Set AXCREW_TOKEN to it, with AXCREW_URL=%s AXCREW_PIN=%s", status.URL, status.Pin)
			} else if err == nil {
				s.tell("Set AXCREW_TOKEN to it, with AXCREW_URL=%s", status.URL)
			}
			return nil
		}),
	}
	create.Flags().StringVar((*string)(&request.Role), "role", "", "the `ROLE` that it has")
	create.Flags().StringVar(&request.Name, "name", "", "the `NAME` that its actions are recorded under (default its role)")
	create.Flags().TextVar(&request.TTL, "ttl", proto.Duration(90*24*time.Hour), "the `DURATION` for which it works")

	revoke := &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a token's use at once",
		Long:    "End a token's use at once, with the browsers that it signed in. Its unused invitations are withdrawn, and its schedules paused.",
		Example: "  axcrew get tokens\n  axcrew token revoke tok_m4w7c2kq5xna",
		Args:    cobra.ExactArgs(1),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			if !strings.HasPrefix(args[0], "tok_") {
				// It may be the secret itself, which must not go into a URL or a message.
				return usagef("that is not a token's ID, which starts with tok_. `axcrew get tokens` lists them")
			}
			err := s.RevokeToken(ctx, proto.TokenID(args[0]))
			if err == nil {
				s.tell("Revoked %s.", args[0])
			}
			return err
		}),
	}
	cmd := &cobra.Command{
		Use:     "token",
		Short:   "Create and revoke tokens",
		Example: create.Example + "\n" + revoke.Example,
		RunE: func(*cobra.Command, []string) error {
			return usagef("use `axcrew token create --role ROLE`, `axcrew token revoke ID` or `axcrew get tokens`")
		},
	}
	cmd.AddCommand(create, revoke)
	return cmd
}

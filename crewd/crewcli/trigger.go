package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

var triggerKind = saved(proto.KindTrigger, []string{"REPO", "PHASE", "LAST", "OUTCOME", "REASON"}, func(r proto.Resource) []string {
	var last, outcome, reason string
	if all := r.Status.Deliveries; len(all) > 0 {
		last, outcome, reason = fmt.Sprint(all[0].Kind, " ", all[0].Subject), deliveryOutcome(all[0]), all[0].Reason
	}
	return []string{specOf[struct{ Repo string }](r).Repo, string(r.Status.Phase), last, outcome, cmp.Or(r.Status.Reason, reason)}
})

func deliveryOutcome(d proto.Delivery) string {
	if d.Reply {
		return "replied"
	}
	return firingOutcome(proto.Firing{Run: d.Run, Status: d.Status})
}

func deliveryTable(deliveries []proto.Delivery) string {
	rows := [][]string{{"WHEN", "EVENT", "ON", "BY", "OUTCOME", "RUN", "REASON"}}
	for _, d := range deliveries {
		rows = append(rows, []string{moment(d.At), string(d.Kind), d.Subject, d.Author, deliveryOutcome(d), string(d.Run), d.Reason})
	}
	return display.Table(rows)
}

func triggerCommand() *cobra.Command {
	var login proto.TriggerLogin
	token := inAtespace(&cobra.Command{
		Use:   "token NAME",
		Short: "Give a Trigger its forge's token, from standard input",
		Long: `Give a Trigger its forge's token, from standard input, and print its webhook's address and secret.
The gateway tries the token first. It cannot be read back. A new one replaces it, and leaves the webhook as it is.`,
		Example: "  axcrew trigger token app < token.txt\n  axcrew trigger token app --app 123456 < private-key.pem",
		Args:    cobra.ExactArgs(1),
		RunE: connected(func(ctx context.Context, s connection, args []string) (err error) {
			if login.Token, err = s.readToken(login.App != ""); err != nil {
				return err
			}
			hook, err := s.ConnectTrigger(ctx, s.ref(proto.KindTrigger, args[0]), login)
			if err != nil {
				return err
			}
			s.tell("%s writes as %s. Unless it polls, add this webhook to the repository:", args[0], hook.Account)
			return s.print(fields("URL", hook.URL, "Secret", hook.Secret))
		}),
	})
	token.Flags().StringVar(&login.App, "app", "", "act as the GitHub App with this `ID`; standard input is then its private key")
	cmd := &cobra.Command{Use: "trigger", Short: "Connect a Trigger to its forge", Example: "  axcrew trigger token app < token.txt\n  axcrew describe trigger app"}
	cmd.AddCommand(token)
	return cmd
}

func (s connection) readToken(isKey bool) (string, error) {
	const most = 16 << 10
	var (
		token []byte
		err   error
	)
	if keyboard := terminal(s.cmd.InOrStdin()); keyboard != nil && !isKey {
		s.tell("Paste the token, which is not shown, and press Enter.")
		token, err = term.ReadPassword(int(keyboard.Fd()))
	} else {
		token, err = io.ReadAll(io.LimitReader(s.cmd.InOrStdin(), most+1))
	}
	if err == nil && (len(token) == 0 || len(token) > most) {
		err = usagef("standard input must have the token, of at most %d KiB", most>>10)
	}
	return string(token), err
}

package crewcli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

func loginCommand() *cobra.Command {
	var name, gateway string
	cmd := &cobra.Command{
		Use:     "login CODE",
		Short:   "Use a gateway from this machine",
		Long:    "Trade a code from `axcrew invite --role ROLE` for a token, and keep that in AXCREW_HOME.",
		Example: "  axcrew login axc1_IBx3…\n  axcrew login axc1_IBx3… --gateway https://10.8.0.1:8765",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			code, err := pairing.ParseCode(strings.Join(args, ""))
			code.URL = strings.TrimRight(cmp.Or(gateway, code.URL), "/")
			if err = cmp.Or(err, pairing.CheckURL(code.URL)); err != nil {
				return exitError{err, exitUsage}
			}
			return login(cmd, code, proto.Redemption{Name: cmp.Or(name, whoAmI()), AnyName: name == ""})
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the `NAME` that your actions are recorded under (default USER@HOST)")
	cmd.Flags().StringVar(&gateway, "gateway", "", "reach the gateway at `URL`, and not at the address in the code")
	return cmd
}

func login(cmd *cobra.Command, code pairing.Code, as proto.Redemption) error {
	home, err := pairing.Home()
	if err == nil {
		err = os.MkdirAll(home, 0o700) // Fail while the code is still unused.
	}
	if err != nil {
		return err
	}
	admission, err := pairing.Redeem(cmd.Context(), code, as)
	switch {
	case err != nil && proto.CodeOf(err) == "":
		return exitError{fmt.Errorf("%w\nCheck that `axcrew up` is running there. If this machine knows it by another address, add --gateway URL", err), exitUnreachable}
	case err != nil:
		return err
	case admission.Token == nil:
		return errors.New("that code is for a device. Ask for one from `axcrew invite --role ROLE`")
	}
	token := admission.Token
	if err := (client.Credentials{URL: code.URL, Token: token.Secret, Pin: code.Pin, Nodes: admission.Nodes}).Save(home); err != nil {
		return err
	}
	s := connection{cmd: cmd}
	s.tell("Logged in to %s as %s (%s). Try `axcrew status`.", code.URL, token.Name, token.Role)
	if os.Getenv("AXCREW_URL")+os.Getenv("AXCREW_TOKEN") != "" {
		s.tell("AXCREW_URL and AXCREW_TOKEN win over a login. Unset them to use this one.")
	}
	return nil
}

func whoAmI() string {
	host, _ := os.Hostname()
	if u, err := user.Current(); err == nil {
		return u.Username + "@" + host
	}
	return cmp.Or(host, "unknown")
}

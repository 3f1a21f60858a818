package crewcli

import (
	"context"
	"fmt"
	"strings"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/pairing"
)

func dashboardCommand() *cobra.Command {
	var qr bool
	cmd := &cobra.Command{
		Use:     "dashboard",
		Short:   "Print a one-time link that signs a browser in",
		Long:    "Print a one-time link that signs a browser in to the dashboard, with your name and role.",
		Example: "  axcrew dashboard\n  axcrew dashboard --qr",
		Args:    cobra.NoArgs,
		RunE: connected(func(ctx context.Context, s connection, _ []string) error {
			link, err := s.SignInLink(ctx)
			if err != nil {
				return err
			}
			if qr {
				code, err := qrcode.New(link.URL(), qrcode.Low)
				if err != nil {
					return err
				}
				for line := range strings.Lines(code.ToSmallString(false)) {
					// White on black whatever the terminal's theme, or a camera may not read it.
					fmt.Fprintf(s.cmd.ErrOrStderr(), "\x1b[97;40m%s\x1b[0m\n", strings.TrimSuffix(line, "\n"))
				}
			}
			if err := s.print(link.URL() + "\n"); err != nil {
				return err
			}
			s.tell("It works once, and expires %s.", display.When(link.ExpiresAt))
			if pairing.OnLoopback(link.Gateway) {
				s.tell("It works on this machine only. For a phone, start the gateway with `axcrew up --url https://HOST:8765`.")
			} else if own, err := credentials(); err == nil && own.URL != link.Gateway {
				s.tell("On this machine, you can open %s instead.", own.URL+link.Path)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&qr, "qr", false, "also draw the link as a QR code, for a phone")
	return cmd
}

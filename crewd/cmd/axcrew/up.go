package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

func upCommand() *cobra.Command {
	var config gateway.Config
	var local bool
	var keepSize, logFormat string
	cmd := &cobra.Command{
		Use:     "up",
		Short:   "Run the gateway",
		Example: "  axcrew up --local\n  axcrew up --url https://crew.example.com:8765",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx := cmd.Context()
			if config.Home, err = pairing.Home(); err != nil {
				return err
			}
			if config.KeepBytes, err = humanize.ParseBytes(keepSize); err != nil || config.KeepBytes == 0 || config.KeepFor <= 0 {
				return proto.Errorf(proto.CodeInvalid, "--keep-for takes a time such as 720h, and --keep-size a size such as 50GiB")
			}
			if config.Logger, err = newLogger(logFormat); err != nil {
				return err
			}
			config.Certificate.ACME = config.Certificate.ACME || config.Certificate.ACMEDirectory != ""
			g, err := gateway.Start(ctx, config)
			if err != nil {
				if ctx.Err() != nil {
					return nil
				}
				return err
			}
			defer func() { err = errors.Join(err, context.Cause(g.Belonging()), g.Close()) }()
			ctx, stop := context.WithCancel(ctx)
			defer stop()
			defer context.AfterFunc(g.Belonging(), stop)()
			if logFormat == "json" { // which is collected somewhere, so it gets no sign-in link
				config.Logger.Info("The gateway is up", "url", g.URL)
			} else if err := welcome(ctx, cmd.ErrOrStderr(), g); err != nil && ctx.Err() == nil {
				return err
			}
			if local {
				err = runOwnDevice(ctx, g, config)
			}
			if err == nil {
				<-ctx.Done()
			}
			return err
		},
	}
	cmd.Flags().StringVar(&config.Listen, "listen", "", "the `HOST:PORT` to listen on (default "+gateway.DefaultListen+")")
	cmd.Flags().StringVar(&config.URL, "url", "", "the address that others use; given alone, its port is opened on every interface")
	cmd.Flags().StringArrayVar(&config.PushServices, "push-service", nil, "also send Web Push through the service at `URL`, besides the browsers' own")
	cmd.Flags().StringVar(&config.Join, "join", "", "become another node of the gateway that this `CODE` is from (see invite --role node)")
	cmd.Flags().DurationVar(&config.KeepFor, "keep-for", gateway.DefaultKeepFor, "how long to keep a run after it has ended")
	cmd.Flags().StringVar(&keepSize, "keep-size", "50GiB", "the most `BYTES` of history to keep; logs and artifacts give way to it, and commits never do")
	cmd.Flags().BoolVar(&local, "local", false, "also run this machine as a device")
	cmd.Flags().StringVar(&logFormat, "log-format", "text", "text, or json for an object a line")
	cmd.Flags().StringVar(&config.Certificate.CertFile, "tls-cert", "", "serve browsers the certificate chain in this PEM `FILE`, which is read again when it changes")
	cmd.Flags().StringVar(&config.Certificate.KeyFile, "tls-key", "", "the PEM `FILE` with that certificate's key")
	cmd.Flags().BoolVar(&config.Certificate.ACME, "acme", false, "get a certificate for --url from Let's Encrypt, and accept its terms; port 443 must lead here")
	cmd.Flags().StringVar(&config.Certificate.ACMEDirectory, "acme-directory", "", "like --acme, from the authority with this directory `URL`")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsMutuallyExclusive("tls-cert", "acme")
	cmd.MarkFlagsMutuallyExclusive("tls-cert", "acme-directory")
	return cmd
}

func newLogger(format string) (*slog.Logger, error) {
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, nil)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, nil)), nil
	}
	return nil, proto.Errorf(proto.CodeInvalid, "--log-format is text or json, not %q", format)
}

func welcome(ctx context.Context, w io.Writer, g *gateway.Gateway) error {
	c, err := client.New(g.Owner)
	if err != nil {
		return err
	}
	defer c.Close()
	link, err := c.SignInLink(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, `The gateway is up at %s

  Dashboard:       %s
                   (works once, for 10 minutes; for another: axcrew dashboard)
  Pair a device:   axcrew invite, then on the device: ax crew pair CODE
  Give it a task:  axcrew do "fix the failing test", in a repository
  Run a workflow:  axcrew run FILE

`, g.URL, link.URL())
	if pairing.OnLoopback(g.URL) {
		fmt.Fprint(w, "Only this machine can reach it. For others, restart with --url https://HOST:8765\n\n")
	}
	return nil
}

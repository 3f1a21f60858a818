package devicecli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/device"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/device/outside"
	"github.com/axcrew/axcrew/agentd/internal/device/service"
)

// carried names the variables that a service gets from the shell that installs it.
var carried = strings.Fields("PATH LANG HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR")

func serviceFor(home string) (service.Service, error) {
	program, err := os.Executable()
	if err != nil {
		return service.Service{}, err
	}
	daemon := service.Daemon{Program: program, Home: home}
	for _, name := range carried {
		if value := os.Getenv(name); value != "" {
			daemon.Env = append(daemon.Env, name+"="+value)
		}
	}
	return service.For(runtime.GOOS, daemon)
}

func installCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "install",
		Short:   "Take tasks whenever you are logged in, as a user service",
		Long:    "Take tasks whenever you are logged in, as a user service.\nIt keeps this shell's PATH and proxy. Run it again after changing them, or config.yaml.",
		Example: "  ax crew install",
		Args:    cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir string, _ []string) error {
			if _, err := device.LoadIdentity(dir); err != nil {
				return err
			}
			s, err := serviceFor(filepath.Dir(dir))
			if err != nil {
				return err
			}
			if err := offerToStoreKeys(cmd, filepath.Dir(dir)); err != nil {
				return err
			}
			adviseOnSandbox(cmd, filepath.Dir(dir))
			if err := s.Install(cmd.Context()); err != nil {
				return err
			}
			cmd.PrintErrf("Installed %s, and started it.\n%s\n", s.File, s.Advice)
			return nil
		}),
	}
}

func uninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "uninstall",
		Short:   "Stop and remove the user service; the device stays paired",
		Example: "  ax crew uninstall",
		Args:    cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir string, _ []string) error {
			s, err := serviceFor(filepath.Dir(dir))
			if err != nil {
				return err
			}
			return s.Uninstall(cmd.Context())
		}),
	}
}

// offerToStoreKeys asks about each model key that is only in the environment, which a service does not get.
func offerToStoreKeys(cmd *cobra.Command, home string) error {
	settings, err := config.Load(home)
	if err != nil {
		return err
	}
	store := credential.In(home)
	stored, err := store.All()
	if err != nil {
		return err
	}
	roster, err := outside.Roster(settings)
	if err != nil {
		return err
	}
	names := settings.InUse()
	for _, m := range roster {
		if m.Enabled && m.Relayed && m.Provider != "" && !slices.Contains(names, m.Provider) {
			names = append(names, m.Provider)
		}
	}
	for _, name := range names {
		p, _ := settings.Provider(name)
		if p.APIKeyEnv.Value() == "" || stored[name].Token != "" {
			continue
		}
		if !agrees(cmd, fmt.Sprintf("The service will not see %s. Store it in %s, for you alone to read?", p.APIKeyEnv, home)) {
			cmd.PrintErrf("\nNot stored. To give the service a key later: ax auth login %s\n", name)
		} else if err := store.Set(cmd.Context(), name, credential.Credential{Token: p.APIKeyEnv.Value()}); err != nil {
			return err
		}
	}
	return nil
}

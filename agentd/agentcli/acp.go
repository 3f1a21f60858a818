package agentcli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/acpserver"
)

func acpCommand() *cobra.Command {
	var w work
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be an editor's agent, over the Agent Client Protocol",
		Long: `Speak the Agent Client Protocol on stdin and stdout, until stdin ends. An editor
starts this command. The flags apply to every session that it opens.`,
		Example: `  acpx --agent "ax acp" exec "explain this repository"`,
		Args:    cobra.NoArgs,
		RunE: here(func(cmd *cobra.Command, p place, _ []string) error {
			o, err := w.options(p)
			if err != nil {
				return err
			}
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			acpserver.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), acpserver.Options{Agent: o, Dir: p.dir, Open: w.open, Log: log})
			return nil
		}),
	}
	w.addAgentFlags(cmd)
	return cmd
}

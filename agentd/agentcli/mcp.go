package agentcli

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/mcp"
	"github.com/axcrew/axcrew/agentd/internal/agent/tui"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Example: "  ax mcp list\n  ax mcp tools github",
		Short: "List MCP servers and their tools, and sign in to them", Args: cobra.NoArgs, RunE: here(listServers),
	}
	var asJSON bool
	tools := &cobra.Command{
		Use: "tools SERVER", Example: "  ax mcp tools github",
		Short: "Connect to a server, list its tools, and remember them", Args: cobra.ExactArgs(1),
		RunE: withServer(func(cmd *cobra.Command, s *mcp.Server) error {
			catalog, err := s.Tools(cmd.Context())
			if err != nil {
				return err
			}
			return tableOrJSON(cmd, asJSON, catalog, "TOOL\tDESCRIPTION", func(e mcp.Entry) []string { return []string{e.Name, e.Description} })
		}),
	}
	tools.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each tool's schema")
	cmd.AddCommand(tools, &cobra.Command{
		Use: "list", Example: "  ax mcp list",
		Short: "List the servers that apply in this folder, starting none", Args: cobra.NoArgs, RunE: here(listServers),
	}, &cobra.Command{
		Use: "login SERVER", Example: "  ax mcp login tracker",
		Short: "Sign in to a server that uses OAuth", Args: cobra.ExactArgs(1),
		RunE: withServer(func(cmd *cobra.Command, s *mcp.Server) error {
			s.Browse = func(url string) {
				cmd.PrintErrf("To sign in, open this page in a browser on this machine:\n\n  %s\n\n", tui.Printable(url))
			}
			catalog, err := s.Tools(cmd.Context())
			if err == nil {
				cmd.PrintErrf("%s is ready, with %d tools.\n", s.Name, len(catalog))
			}
			return err
		}),
	}, &cobra.Command{
		Use: "logout SERVER", Example: "  ax mcp logout tracker",
		Short: "Forget a server's sign-in", Args: cobra.ExactArgs(1),
		RunE: withServer(func(cmd *cobra.Command, s *mcp.Server) error {
			settings, err := s.Expand(s.Lookup)
			if err != nil {
				return err
			}
			return s.Credentials.Delete(cmd.Context(), mcp.CredentialName(settings.URL))
		}),
	})
	return cmd
}

func listServers(cmd *cobra.Command, p place, _ []string) error {
	servers, err := harness.Servers(p.config, p.dir, notices(cmd))
	if err != nil {
		return err
	}
	return table(cmd, servers, "SERVER\tTOOLS\tAT", func(s *mcp.Server) []string {
		count := "not listed yet"
		if catalog, known := s.Known(math.MaxInt); known {
			count = strconv.Itoa(len(catalog))
		}
		return []string{s.Name, count, cmp.Or(s.Command, s.URL)}
	})
}

func withServer(run func(*cobra.Command, *mcp.Server) error) func(*cobra.Command, []string) error {
	return here(func(cmd *cobra.Command, p place, args []string) error {
		servers, err := harness.Servers(p.config, p.dir, notices(cmd))
		if err != nil {
			return err
		}
		i := slices.IndexFunc(servers, func(s *mcp.Server) bool { return s.Name == args[0] })
		if i < 0 {
			return badInputf("there is no MCP server %q here; `ax mcp list` shows those that there are", args[0])
		}
		defer servers[i].Close()
		return run(cmd, servers[i])
	})
}

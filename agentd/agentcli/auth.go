package agentcli

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential/account"
	"github.com/axcrew/axcrew/agentd/internal/agent/tui"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

func authCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "auth", Short: "List the providers, and store keys and sign-ins for them", Example: "  ax auth\n  ax auth login anthropic",
		Args: cobra.NoArgs, RunE: here(listProviders),
	}
	cmd.AddCommand(&cobra.Command{
		Use: "status", Short: "Say which providers have a key or a sign-in", Example: "  ax auth status", Args: cobra.NoArgs, RunE: here(listProviders),
	}, &cobra.Command{
		Use: "login PROVIDER", Short: "Store a provider's key, read from stdin, or sign in to its account",
		Example: "  ax auth login deepseek\n  ax auth login openai < key.txt\n  ax auth login codex",
		Args:    cobra.MaximumNArgs(1), RunE: here(login),
	}, &cobra.Command{
		Use: "logout PROVIDER", Short: "Forget a provider's key or sign-in", Example: "  ax auth logout deepseek", Args: cobra.ExactArgs(1),
		RunE: here(func(cmd *cobra.Command, p place, args []string) error {
			return credential.In(p.config.Home).Delete(cmd.Context(), args[0])
		}),
	})
	return cmd
}

func listProviders(cmd *cobra.Command, p place, _ []string) error {
	stored, err := credential.In(p.config.Home).All()
	if err != nil {
		return err
	}
	return table(cmd, p.config.ProviderNames(), "PROVIDER\tAPI\tVARIABLE\tCREDENTIAL", func(name string) []string {
		settings, _ := p.config.Provider(name)
		source := "none"
		if settings.APIKeyEnv.Value() != "" {
			source = "in the variable"
		} else if stored[name].Token != "" {
			source = "stored"
		}
		return []string{name, string(settings.API), cmp.Or(string(settings.APIKeyEnv), "-"), source}
	})
}

func login(cmd *cobra.Command, p place, args []string) (err error) {
	name := strings.Join(args, "")
	settings, known := p.config.Provider(name)
	switch {
	case name == "":
		return badInputf("name a provider, as in `ax auth login anthropic`. There are: %s", strings.Join(p.config.ProviderNames(), ", "))
	case !known:
		return badInputf("there is no provider %q%s\n`ax auth` lists them. To add your own, set providers in %s",
			name, new(yamlfile.Report).Suggest(name, slices.Values(p.config.ProviderNames())), p.config.Path())
	case settings.APIKeyEnv == "" && settings.BaseURL.IsLocal() && !settings.API.SignsIn():
		cmd.PrintErrf("%s needs a key only if you have started it with one. To use it, set `model: {provider: %[1]s, name: MODEL}` in %s\n", name, p.config.Path())
	}
	prompt := func(page, code string) {
		if cmd.PrintErrf("To sign in, open %s\n", tui.Printable(page)); code != "" {
			cmd.PrintErrf("and enter the code %s\n", tui.Printable(code))
		}
	}
	var c credential.Credential
	switch {
	case settings.API == config.Codex && settings.ClientID == "":
		return badInputf("signing in takes an OAuth client ID, and ax borrows no other program's: set providers.%s.clientId in %s", name, p.config.Path())
	case settings.API == config.Codex:
		c, err = account.Codex(cmd.Context(), cmp.Or(string(settings.AuthURL), "https://auth.openai.com"), settings.ClientID, prompt)
	case settings.API == config.WorkBuddy:
		c, err = account.WorkBuddy(cmd.Context(), cmp.Or(string(settings.AuthURL), strings.TrimSuffix(string(settings.BaseURL), "/v2")), prompt)
	default:
		c.Token, err = readKey(cmd)
	}
	if err == nil {
		err = credential.In(p.config.Home).Set(cmd.Context(), name, c)
	}
	if err == nil {
		cmd.PrintErrf("Stored. Try: ax run --provider %s \"explain this repository\"\n", name)
	}
	return err
}

func readKey(cmd *cobra.Command) (_ string, err error) {
	const maxKey = 16 << 10
	var data []byte
	if file, ok := cmd.InOrStdin().(*os.File); ok && isTerminal(file) {
		cmd.PrintErr("API key: ")
		data, err = term.ReadPassword(int(file.Fd()))
		cmd.PrintErrln()
	} else {
		data, err = io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxKey+1))
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if err == nil && (key == "" || len(data) > maxKey || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII })) {
		err = badInputf("give the key alone on standard input: one line of plain ASCII")
	}
	return key, err
}

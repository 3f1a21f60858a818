package agentcli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
)

const maxPrompt = 8 << 20

func runCommand() *cobra.Command {
	var w work
	var latest bool
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Work on one goal in the current folder",
		Long: `Work on one goal in the current folder, and print the final answer.

On a terminal, ax asks before it writes or runs anything, and a line that you type
steers it. Ctrl-C suspends the goal. With --continue or --session and no PROMPT,
the session's unfinished goal is resumed. A PROMPT of "-" is read from stdin.`,
		Example: `  ax run "find the failing test and fix it"
  ax run --continue --allow write,shell "now add a test for it"
  ax run --base-url http://127.0.0.1:11434/v1 --model qwen3 "explain this repository"`,
		Args: cobra.MaximumNArgs(1),
		RunE: here(func(cmd *cobra.Command, p place, args []string) (err error) {
			if len(args) == 0 && (latest || w.session != "") {
				return w.resume(cmd, p)
			}
			if latest {
				if w.session, _, err = p.find(cmd.Context(), ""); err != nil {
					return err
				}
			}
			text, err := readPrompt(cmd, args)
			if err != nil {
				return err
			}
			prompt := session.Prompt{Text: text}
			if args[0] != "-" { // Piped text may be anybody's, and must not choose files to send.
				if prompt, err = p.prompt(text); err != nil {
					return err
				}
			}
			return w.do(cmd, p, func(ctx context.Context, h *harness.Harness) (string, error) {
				return h.Run(ctx, prompt)
			})
		}),
	}
	w.addFlags(cmd)
	cmd.Flags().StringVar(&w.session, "session", "", "work in the session with this `ID`, which is created if it is new")
	cmd.Flags().BoolVarP(&latest, "continue", "c", false, "work in this folder's latest session")
	cmd.MarkFlagsMutuallyExclusive("session", "continue")
	return cmd
}

func readPrompt(cmd *cobra.Command, args []string) (string, error) {
	prompt := strings.Join(args, "")
	if prompt == "-" {
		data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxPrompt+1))
		if err != nil {
			return "", err
		}
		prompt = string(data)
	}
	if len(prompt) > maxPrompt {
		return "", badInputf("the prompt is over %d MiB", maxPrompt>>20)
	}
	if strings.TrimSpace(prompt) == "" {
		return "", badInputf(`say what to do, as in: ax run "fix the failing test"`)
	}
	return prompt, nil
}

package crewcli

import (
	"bytes"
	"context"
	_ "embed"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/internal/manifest"
)

// doWorkflow is for a repository that has none of its own.
//
//go:embed do.yaml
var doWorkflow []byte

// maxPrompt is what a reply may have too. Every listing of runs carries their parameters.
const maxPrompt = 64 << 10

// errand is a job for one agent, as `do`, the MCP server and the terminal UI hand it over.
type errand struct {
	prompt string
	// earlier is a conversation that led up to it.
	earlier             string
	check, agent, model string
	device              map[string]string
	debug               bool
	// bestOf is how many agents try it. Zero means one.
	bestOf int
}

// submission returns the workflow that does the errand in the repository that holds dir. The prompt is
// only ever the value of a parameter, so nothing reads it as YAML, an expression or a script.
func (e errand) submission(ctx context.Context, dir string, params map[string]string) (s client.Submission, err error) {
	_, twice := params["prompt"]
	switch {
	case strings.TrimSpace(e.prompt) == "":
		return s, usagef(`say what to do, as in: axcrew do "fix the failing test"`)
	case len(e.prompt) > maxPrompt:
		return s, usagef("the prompt is over %d KiB. Put the rest in a file of the repository, and name that", maxPrompt>>10)
	case !utf8.ValidString(e.prompt) || strings.ContainsRune(e.prompt, 0):
		return s, usagef("the prompt must be UTF-8 text")
	case e.bestOf < 0 || e.bestOf > manifest.MaxTries:
		return s, usagef("the best can be chosen of 2 to %d tries, not %d", manifest.MaxTries, e.bestOf)
	case twice:
		return s, usagef("the parameter prompt is the PROMPT. Leave out --param prompt")
	}
	s = client.Submission{File: "do.yaml", Workflow: doWorkflow, Params: map[string]string{"prompt": e.prompt}}
	maps.Copy(s.Params, params)
	if file := findWorkflow(ctx, dir, "do"); file != "" {
		s.File = file
		if s.Workflow, err = readWorkflow(file); err != nil {
			return s, err
		}
	}
	if _, _, err := manifest.Validate(s.File, s.Workflow, s.Params); err != nil {
		return s, err
	}
	fields := map[string]string{"check": e.check, "agent": e.agent, "model": e.model}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	if e.debug {
		fields["debug"] = "true"
	}
	amended, err := manifest.Amend(s.File, s.Workflow, manifest.Amendment{
		Title: "${{ params.prompt }}", Task: errandTask, Preamble: e.earlier, BestOf: e.bestOf, Fields: fields, Device: e.device,
	})
	if err != nil || bytes.Equal(amended, s.Workflow) {
		return s, err
	}
	s.File, s.Workflow = s.File+" with this command's changes", amended // Its lines are no longer the file's.
	_, _, err = manifest.Validate(s.File, s.Workflow, s.Params)
	return s, err
}

package manifest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// pos is embedded in each value that keeps its place in the file.
type pos = yamlfile.Pos

// snakeCase has the other spelling that Google AX v0.3 takes for each of its fields of several words.
var snakeCase = map[string]string{"api_version": "apiVersion", "creation_timestamp": "creationTimestamp", "secret_key": "secretKey"}

// fromActions has the counterparts of the fields of GitHub Actions.
var fromActions = map[string]string{
	"jobs":               "Here they are a list, under spec.tasks",
	"steps":              "Here a task has one script, under run. An agent's limit is budget.steps",
	"runs-on":            "Here that is device, as in device: {os: linux}",
	"container":          "Here that is image",
	"strategy":           "Here matrix, maxParallel and failFast are the task's own fields",
	"max-parallel":       "Here that is maxParallel",
	"fail-fast":          "Here that is failFast",
	"continue-on-error":  "Here that is allowFailure",
	"working-directory":  "Here that is workingDir",
	"timeout-minutes":    "Here that is timeout, as in timeout: 30m",
	"paths-ignore":       "Here that is paths, with ! before each glob",
	"cancel-in-progress": "Here that is cancel",
	"run-name":           "Here that is spec.title",
	"inputs":             "Here that is spec.params",
	"secrets":            "Here a secret reaches a task through env, with valueFrom.secretKeyRef",
	"environment":        "Here a task that needs someone's consent has an approval",
}

func newDecoder(r *yamlfile.Report) *yamlfile.Decoder {
	return &yamlfile.Decoder{Report: r, MaxEntries: 2 * yamlfile.MaxEntries, MaxBytes: proto.MaxPlanBytes, Spellings: snakeCase, Advice: fromActions, Extensions: true}
}

// refusal returns a file's problems as one error, or nil if it has none.
func refusal(r *yamlfile.Report) error {
	if r.OK() {
		return nil
	}
	e := &proto.Error{Code: proto.CodeInvalid, Message: r.Message(), Problems: r.Problems()}
	switch {
	case r.TooLarge:
		e.Code, e.Hint = proto.CodeTooLarge, "Split the work over several runs, or move long text into the repository."
	case len(e.Problems) == yamlfile.MaxProblems:
		e.Hint = fmt.Sprintf("These are the first %d problems. Fix them, then check again with `axcrew validate`.", yamlfile.MaxProblems)
	default:
		e.Hint = "Nothing was run or saved. `axcrew validate FILE` checks a file without a gateway."
	}
	return e
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

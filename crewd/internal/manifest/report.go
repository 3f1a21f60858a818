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

func newDecoder(r *yamlfile.Report) *yamlfile.Decoder {
	return &yamlfile.Decoder{Report: r, MaxEntries: 2 * yamlfile.MaxEntries, MaxBytes: maxPlanBytes, Spellings: snakeCase, Extensions: true}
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

package proto

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// syncHead is the first line of an encoded [Sync]. The output of its reports follows that line, as it is.
type syncHead struct {
	Sync
	// Outputs has the size of each report's output, if any has some.
	Outputs []int `json:"outputs,omitempty"`
}

// AppendSync encodes a request for the link. One with a hello is all JSON, so that any release can read its version.
func AppendSync(data []byte, s Sync) ([]byte, error) {
	head, total := syncHead{Sync: s}, 0
	for _, r := range s.Reports {
		total += len(r.Output)
	}
	if total == 0 || s.Hello != nil {
		line, err := json.Marshal(head)
		return append(data, line...), err
	}
	head.Reports, head.Outputs = slices.Clone(s.Reports), make([]int, len(s.Reports))
	for i, r := range s.Reports {
		head.Reports[i].Output, head.Outputs[i] = nil, len(r.Output)
	}
	line, err := json.Marshal(head)
	data = append(append(slices.Grow(data, len(line)+1+total), line...), '\n')
	for _, r := range s.Reports {
		data = append(data, r.Output...)
	}
	return data, err
}

// ParseSync decodes a request, whose output then shares data's memory. With an error, it returns what it could read.
func ParseSync(data []byte) (Sync, error) {
	line, rest, _ := bytes.Cut(data, []byte{'\n'})
	var head syncHead
	if err := json.Unmarshal(line, &head); err != nil {
		return head.Sync, err
	}
	for i, size := range head.Outputs {
		if i >= len(head.Reports) || size < 0 || size > len(rest) {
			return head.Sync, errOutputSizes
		}
		if size > 0 {
			head.Reports[i].Output, rest = rest[:size:size], rest[size:]
		}
	}
	if len(rest) > 0 {
		return head.Sync, errOutputSizes
	}
	return head.Sync, nil
}

var errOutputSizes = errors.New("its output does not have the sizes that it states")

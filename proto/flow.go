package proto

import (
	"bytes"
	"encoding/json"
)

// Limits on how a run grows.
const (
	// MaxListItems bounds a list that a matrix is made from.
	MaxListItems = 10_000
	// MaxNesting bounds how deep workflows use each other.
	MaxNesting = 8
)

// DefaultRevisions is how often a task sends work back, unless it says.
const DefaultRevisions = 3

// Flow is the part of a task that only the gateway reads, so it asks nothing of a device's release.
type Flow struct {
	// AllowFailure keeps a failure from failing the run, or skipping dependants.
	AllowFailure bool `json:"allowFailure,omitempty"`
	// MaxParallel and FailFast apply to the task's group.
	MaxParallel int  `json:"maxParallel,omitempty"`
	FailFast    bool `json:"failFast,omitempty"`
	// Skip, if set, is why the task is not to run.
	Skip string `json:"skip,omitempty"`

	// A task with Fan or Uses runs nothing itself. It adds tasks to the run, and ends when they have.
	Fan *Fan `json:"fan,omitempty"`
	// Uses names one of the plan's subflows, and With has values for its parameters.
	Uses string            `json:"uses,omitempty"`
	With map[string]string `json:"with,omitempty"`
}

// Fan is a matrix whose values are known only once the task's needs have ended.
type Fan struct {
	Matrix Matrix `json:"matrix"`
	// Each is the task that every combination becomes.
	Each *TaskSpec `json:"each"`
}

// Matrix describes combinations of values. A value that is a list or an object is JSON text.
type Matrix struct {
	Axes    []Axis              `json:"axes,omitempty"`
	Include []map[string]string `json:"include,omitempty"`
	Exclude []map[string]string `json:"exclude,omitempty"`
	// IncludeList and ExcludeList are templates that give lists of objects, in place of the above.
	IncludeList string `json:"includeList,omitempty"`
	ExcludeList string `json:"excludeList,omitempty"`
}

// Axis is one key of a matrix. It has Values, or else List, a template that gives them as JSON.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values,omitempty"`
	List   string   `json:"list,omitempty"`
}

// Subflow is a workflow that a task uses.
type Subflow struct {
	// Params has the defaults.
	Params map[string]string `json:"params,omitempty"`
	Tasks  []TaskSpec        `json:"tasks"`
	// Outputs has a template for each output of the task that uses it.
	Outputs map[string]string `json:"outputs,omitempty"`
}

// Revise says when a task sends work back, and to whom.
type Revise struct {
	// Task names an agent task upstream, or a matrix of them.
	Task string `json:"task"`
	Max  int    `json:"max"`
	// If is a bare expression, and Message a template. Both can read the task's own outputs.
	If      string `json:"if,omitempty"`
	Message string `json:"message,omitempty"`
}

// Concurrency names runs of which one goes on at a time.
type Concurrency struct {
	Group string `json:"group"`
	// Cancel has a new run cancel the others of its group.
	Cancel bool `json:"cancel,omitempty"`
}

// OutputIsJSON reports whether an output with a schema is stored as JSON. One that can be a string is stored as it is.
func OutputIsJSON(schema string) bool {
	var s struct {
		Type json.RawMessage `json:"type"`
	}
	return json.Unmarshal([]byte(schema), &s) == nil && s.Type != nil && !bytes.Contains(s.Type, []byte(`"string"`))
}

// JSONAsText returns valid JSON as an output or a matrix holds it: a string as its text, and anything else in compact form.
func JSONAsText(value json.RawMessage) string {
	var text string
	if bytes.HasPrefix(bytes.TrimSpace(value), []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value)
	return compact.String()
}

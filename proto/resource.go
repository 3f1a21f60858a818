package proto

import (
	"encoding/json"
	"strings"
	"time"
)

const (
	// APIVersion is that of every manifest.
	APIVersion = "ax.io/v1alpha1"
	// DefaultAtespace holds the resources that name no other.
	DefaultAtespace = "default"
	// MaxAppliedBytes bounds a file of resources, which the gateway keeps in memory.
	MaxAppliedBytes = 4 << 20
)

// Kind is a sort of saved resource.
type Kind string

// The kinds. A Task is a run of one task, and a Gateway is an egress policy.
const (
	KindWorkflow  Kind = "Workflow"
	KindTask      Kind = "Task"
	KindWorkspace Kind = "Workspace"
	KindGateway   Kind = "Gateway"
	KindModel     Kind = "Model"
	KindSchedule  Kind = "Schedule"
	KindTrigger   Kind = "Trigger"
)

// Kinds lists them all.
func Kinds() []Kind {
	return []Kind{KindWorkflow, KindTask, KindWorkspace, KindGateway, KindModel, KindSchedule, KindTrigger}
}

// Word is the kind as commands have it. Routes add an s.
func (k Kind) Word() string { return strings.ToLower(string(k)) }

// Ref names a saved resource.
type Ref struct {
	Kind     Kind   `json:"kind"`
	Atespace string `json:"atespace"`
	Name     string `json:"name"`
}

func (r Ref) String() string { return r.Kind.Word() + ".ax.io/" + r.Name }

// Resource is a saved manifest.
type Resource struct {
	APIVersion string   `json:"apiVersion"`
	Kind       Kind     `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	// Spec is as it was applied.
	Spec json.RawMessage `json:"spec"`
	// Params are a Workflow's, in the order of the file.
	Params []Param `json:"params,omitempty"`
	// Status is a Schedule's, a Trigger's or a Task's. A Task's is worked out from its run, and stored only once retention deletes that.
	Status *ResourceStatus `json:"status,omitempty"`
}

// Ref returns the resource's name in full.
func (r Resource) Ref() Ref { return Ref{r.Kind, r.Metadata.Atespace, r.Metadata.Name} }

// Metadata names a resource.
type Metadata struct {
	Name              string    `json:"name"`
	Atespace          string    `json:"atespace"`
	CreationTimestamp time.Time `json:"creationTimestamp,omitzero"`
}

// Param is a parameter of a workflow.
type Param struct {
	Name        string `json:"name"`
	Default     string `json:"default"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
}

// Phase is where an applied Task, a Schedule or a Trigger stands.
type Phase string

// The phases. A Task is Running only once its workspaces and its egress policy are in place.
const (
	PhasePending     Phase = "Pending"
	PhaseRunning     Phase = "Running"
	PhaseSuspended   Phase = "Suspended"
	PhaseTerminating Phase = "Terminating"
	PhaseCompleted   Phase = "Completed"
	PhaseUnknown     Phase = "Unknown"
	PhaseFailed      Phase = "Failed"

	// A Schedule is Scheduled and a Trigger Listening, unless it is Paused. A Trigger without a token is Pending.
	PhaseScheduled Phase = "Scheduled"
	PhaseListening Phase = "Listening"
	PhasePaused    Phase = "Paused"
)

// Ended reports whether nothing of the Task is left to run.
func (p Phase) Ended() bool { return p == PhaseCompleted || p == PhaseFailed || p == PhaseUnknown }

// ResourceStatus is the state of an applied Task, a Schedule or a Trigger.
type ResourceStatus struct {
	Phase Phase `json:"phase"`
	// ID is its latest run's.
	ID         RunID       `json:"id"`
	Device     string      `json:"device,omitempty"`
	ExitCode   *int        `json:"exitCode,omitempty"`
	Usage      Usage       `json:"usage,omitzero"`
	Conditions []Condition `json:"conditions"`
	// Next is when a Schedule is due, and History its latest firings, newest first.
	Next    time.Time `json:"next,omitzero"`
	History []Firing  `json:"history,omitempty"`
	// Deliveries are a Trigger's latest, newest first. Hooked is when a webhook last came since this leader started.
	Deliveries []Delivery `json:"deliveries,omitempty"`
	Hooked     time.Time  `json:"hooked,omitzero"`
	// Author last applied or resumed a Schedule or a Trigger. Revoking that token pauses it.
	Author Actor `json:"author,omitzero"`
	// Reason says why it is paused, unless a person paused it, or what keeps a Trigger from its forge.
	Reason string `json:"reason,omitempty"`
}

// Condition is one fact about an applied Task.
type Condition struct {
	Type               string    `json:"type" enum:"Ready,WorkspaceReady,GatewayReady"`
	Status             string    `json:"status" enum:"True,False"`
	LastTransitionTime time.Time `json:"lastTransitionTime"`
	Reason             string    `json:"reason"`
	Message            string    `json:"message,omitempty"`
}

// RunRequest is the body of POST /api/workflows/{name}/runs, which may have none.
type RunRequest struct {
	Params map[string]string `json:"params,omitempty"`
	// Changed, if it is there, has the files that the tasks' paths are matched against. It may be empty.
	Changed []string `json:"changed,omitzero" maxItems:"100000"`
}

// Limits on a [RunRequest].
const (
	MaxChangedFiles    = 100_000
	MaxRunRequestBytes = 32 << 20
)

// Submission is the body of POST /api/submissions.
type Submission struct {
	RunRequest
	// Workflow is the file's bytes.
	Workflow []byte `json:"workflow"`
}

// Outcome is what applying did to a resource.
type Outcome string

// The outcomes.
const (
	Created    Outcome = "created"
	Configured Outcome = "configured"
	Unchanged  Outcome = "unchanged"
)

// Applied is the reply to POST /api/apply.
type Applied struct {
	// Resources are in the order of the file.
	Resources []AppliedResource `json:"resources"`
	// Warnings name the fields that were accepted and have no effect.
	Warnings []Problem `json:"warnings,omitempty"`
}

// AppliedResource says what became of one document.
type AppliedResource struct {
	Ref
	Outcome Outcome `json:"outcome" enum:"created,configured,unchanged"`
	// Run is a Task's.
	Run RunID `json:"run_id,omitempty"`
}

// ModelSpec is a Model as a task is given it. It has no address: that is for
// the device's owner to say, so no workflow can send a key anywhere else.
type ModelSpec struct {
	Provider string `json:"provider"`
	Name     string `json:"name"`
	// Key, if set, is used in place of the provider's own.
	Key               *SecretRef `json:"key,omitempty"`
	MaxTokens         int        `json:"maxTokens,omitempty"`
	SystemInstruction string     `json:"systemInstruction,omitempty"`
}

// MCPServer is a source of tools for a task's agent: an address, or a program to run in the task's sandbox.
type MCPServer struct {
	Name     string   `json:"name"`
	Endpoint string   `json:"endpoint,omitempty"`
	Command  []string `json:"command,omitempty"`
}

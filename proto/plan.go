package proto

import (
	"slices"
	"time"
)

// Limits on a workflow.
const (
	MaxWorkflowBytes = 32 << 20
	MaxTasks         = 100_000
	// MaxPlanBytes bounds a run's text once aliases, defaults and matrices are expanded, and MaxNeeds its needs.
	MaxPlanBytes = 64 << 20
	MaxNeeds     = 2_000_000
)

// What a task gets when it does not say.
const (
	DefaultTimeout         = 6 * time.Hour
	DefaultQueueTimeout    = 24 * time.Hour
	DefaultApprovalTimeout = 24 * time.Hour
)

// MaxTeardown is how long a task with `if: always()` has, in a run that is cancelled.
const MaxTeardown = 5 * time.Minute

// Plan is a workflow made ready to run: parameters have their values, defaults
// are applied and matrices are expanded. Text may still hold ${{ }} expressions,
// which are filled in once, when their task becomes ready.
type Plan struct {
	Name string `json:"name"`
	// Title is one short line, which names the run in lists.
	Title    string            `json:"title,omitempty"`
	Atespace string            `json:"atespace,omitempty"`
	Params   map[string]string `json:"params,omitempty"`
	// Budget bounds all the run's agent tasks together.
	Budget Budget `json:"budget,omitzero"`
	Repos  []Repo `json:"repos,omitempty"`
	Author Author `json:"author,omitzero"`
	// Concurrency, if set, has the run take turns with others.
	Concurrency *Concurrency `json:"concurrency,omitempty"`
	// Triggered is set if a Trigger started the run.
	Triggered *Triggered `json:"triggered,omitempty"`
	// Gate names a task that must complete before any other runs, whatever its condition, and before the run takes its turn.
	Gate string `json:"gate,omitempty"`
	// Subflows has the workflows that tasks use, by name.
	Subflows map[string]*Subflow `json:"subflows,omitempty"`
	// Tasks are in the order of the file.
	Tasks []TaskSpec `json:"tasks"`
}

// TaskSpec is one task of a [Plan].
type TaskSpec struct {
	Name string `json:"name"`
	// Group is the name of the matrix task that this one was expanded from, and
	// Matrix holds its own values.
	Group  string            `json:"group,omitempty"`
	Matrix map[string]string `json:"matrix,omitempty"`

	// At most one of these is set. With none, the task is a join or a gate.
	Run     string   `json:"run,omitempty"`
	Command []string `json:"command,omitempty"`
	Prompt  string   `json:"prompt,omitempty"`
	// Push is a branch, and PullRequest is opened for it if Proposes is set.
	Push        string      `json:"push,omitempty"`
	PullRequest PullRequest `json:"pullRequest,omitzero"`
	Proposes    bool        `json:"proposes,omitempty"`
	// Idle keeps a sandbox open, with nothing in it, until the task is stopped.
	Idle bool `json:"idle,omitempty"`

	// Shell reads Run and Check, unless they start with #!. It is empty for bash, [ShellPOSIX] or [ShellPowerShell].
	Shell string `json:"shell,omitempty"`

	// Needs names tasks, never groups, each once.
	Needs []string `json:"needs,omitempty"`
	// If is a bare expression, without ${{ }}.
	If       string `json:"if,omitempty"`
	Priority int    `json:"priority,omitempty"`
	// From, unless it is nil, names the needs whose work the task starts from, in place of the merge of all.
	From []string `json:"from,omitzero"`
	// Revise sends work back to an agent upstream.
	Revise *Revise `json:"revise,omitempty"`
	// Outputs has a JSON Schema for each output that the task must give.
	Outputs map[string]string `json:"outputs,omitempty"`
	Flow    `feature:"-"`

	Approval        string   `json:"approval,omitempty"`
	ApprovalTimeout Duration `json:"approvalTimeout,omitempty"`

	Device    Labels    `json:"device,omitempty"`
	Resources Resources `json:"resources,omitzero"`
	Env       []EnvVar  `json:"env,omitempty"`

	// The first of Workspaces is the working folder.
	Workspaces []Workspace `json:"workspaces,omitempty"`
	// WorkingDir is where commands start, relative to the working folder.
	WorkingDir string `json:"workingDir,omitempty"`
	// NoCommit keeps the task's changes from travelling.
	NoCommit bool `json:"noCommit,omitempty"`
	// Artifacts holds globs.
	Artifacts []string `json:"artifacts,omitempty"`

	Timeout      Duration `json:"timeout,omitempty"`
	QueueTimeout Duration `json:"queueTimeout,omitempty"`
	Retries      int      `json:"retries,omitempty"`
	LostAfter    Duration `json:"lostAfter,omitempty"`

	// Agent names an outside agent of the device's, which takes the place of the built-in loop.
	Agent string `json:"agent,omitempty"`
	// Model is as devices name it. UseModel replaces it if the task names a Model.
	Model    string     `json:"model,omitempty"`
	UseModel *ModelSpec `json:"useModel,omitempty"`
	Check    string     `json:"check,omitempty"`
	Budget   Budget     `json:"budget,omitzero"`
	// Protect holds globs of files that the agent may not change. If it is nil, those are the scripts that Check runs.
	Protect []string `json:"protect,omitzero"`
	// Permissions maps a capability to allow, ask or deny.
	Permissions map[string]string `json:"permissions,omitempty"`
	// Delegate lets the agent add tasks to the run. Depth is above zero for a task that was added so.
	Delegate *Delegate `json:"delegate,omitempty"`
	Depth    int       `json:"depth,omitempty"`
	// Continues is set by the gateway, on an agent that goes on with its conversation. See [Continuation].
	Continues bool `json:"continues,omitempty"`

	// Egress lists the hosts that the task may reach, as HOST or HOST:PORT.
	Egress []string `json:"egress,omitempty"`
	// Sandbox is empty or [SandboxNone].
	Sandbox string `json:"sandbox,omitempty"`
	// Image runs the task on Agent Substrate, if it [TaskSpec.FitsCluster] and the crew has one, and otherwise in a device's own sandbox.
	Image string `json:"image,omitempty"`
	// LocalImage is set by `sandbox: local`.
	LocalImage bool      `json:"localImage,omitempty"`
	Services   []Service `json:"services,omitempty"`
	// Setup runs before the command or the agent.
	Setup *Setup `json:"setup,omitempty"`
	// Debug lets operators run commands in the task's sandbox.
	Debug bool `json:"debug,omitempty"`
}

// The shells that a task can ask for in place of bash.
const (
	ShellPOSIX      = "sh"
	ShellPowerShell = "pwsh"
)

// SandboxNone is a task's request to run unconfined, and the level of a device that cannot confine.
const SandboxNone = "none"

// NeedsDevice reports whether the task has anything to run.
func (t *TaskSpec) NeedsDevice() bool {
	return t.Run != "" || len(t.Command) > 0 || t.Push != "" || t.Idle || t.IsAgent()
}

// IsAgent reports whether the task is an agent's goal.
func (t *TaskSpec) IsAgent() bool { return t.Prompt != "" }

// IsBuiltInAgent reports whether that agent is the built-in loop, which can go on from a checkpoint.
func (t *TaskSpec) IsBuiltInAgent() bool { return t.IsAgent() && t.Agent == "" }

// NeedsModel reports whether the built-in loop does the task, or prepares one of its workspaces.
func (t *TaskSpec) NeedsModel() bool {
	return t.IsBuiltInAgent() || slices.ContainsFunc(t.Workspaces, func(w Workspace) bool { return w.Goal != "" })
}

// NeedsPreparing reports whether the task's attempts report [StagePrepared].
func (t *TaskSpec) NeedsPreparing() bool {
	return len(t.Workspaces)+len(t.Egress) > 0 || t.Image != "" || t.Debug
}

// Templates points to each field whose text may hold expressions, in the order in which they are filled in.
// A workflow's check and the filling both go by this list.
func (t *TaskSpec) Templates() []any {
	return []any{
		&t.Prompt, &t.Approval, &t.Model, &t.Command, &t.Egress, &t.Push, &t.Artifacts, &t.Protect, &t.Env, &t.Device, &t.WorkingDir, &t.From, &t.With,
		&t.PullRequest,
	}
}

// Checkouts lists those of all the task's workspaces.
func (t *TaskSpec) Checkouts() (all []Checkout) {
	for _, w := range t.Workspaces {
		all = append(all, w.Checkouts...)
	}
	return all
}

// Secrets lists the secrets that the task reads, or that its repositories or its model need.
func (t *TaskSpec) Secrets() []SecretRef {
	refs := t.SandboxSecrets()
	if t.Setup != nil {
		refs = append(refs, SecretsOf(t.Setup.Env)...)
	}
	for _, c := range t.Checkouts() {
		if c.Secret != nil {
			refs = append(refs, *c.Secret)
		}
	}
	if m := t.UseModel; m != nil && m.Key != nil {
		refs = append(refs, *m.Key)
	}
	return refs
}

// EnvVar is an environment variable with either a value or a secret.
type EnvVar struct {
	Name   string     `json:"name"`
	Value  string     `json:"value,omitempty"`
	Secret *SecretRef `json:"secret,omitempty"`
}

// SecretRef names a value that only devices hold.
type SecretRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

func (s SecretRef) String() string { return s.Name + "/" + s.Key }

// Resources are what a task needs of a device, and the most that it may use.
type Resources struct {
	Requests Capacity `json:"requests,omitzero"`
	Limits   Capacity `json:"limits,omitzero"`
}

// Capacity is an amount of a machine. Zero means unspecified.
type Capacity struct {
	MilliCPU int64 `json:"milli_cpu,omitempty"`
	// Memory is in bytes.
	Memory int64 `json:"memory,omitempty"`
	// Processes applies to limits only.
	Processes int64 `json:"processes,omitempty"`
}

// Plus returns the sum of c and d.
func (c Capacity) Plus(d Capacity) Capacity {
	return Capacity{c.MilliCPU + d.MilliCPU, c.Memory + d.Memory, c.Processes + d.Processes}
}

// Minus returns what c has beyond d.
func (c Capacity) Minus(d Capacity) Capacity {
	return Capacity{c.MilliCPU - d.MilliCPU, c.Memory - d.Memory, c.Processes - d.Processes}
}

// Within reports whether a machine of the given size has the processors and memory for c.
func (c Capacity) Within(size Capacity) bool {
	return c.MilliCPU <= size.MilliCPU && c.Memory <= size.Memory
}

// Limits names the amounts that are specified.
func (c Capacity) Limits() []Limit {
	var limits []Limit
	if c.MilliCPU > 0 {
		limits = append(limits, LimitCPU)
	}
	if c.Memory > 0 {
		limits = append(limits, LimitMemory)
	}
	if c.Processes > 0 {
		limits = append(limits, LimitProcesses)
	}
	return limits
}

// Budget bounds an agent's work. Zero means no bound, except for steps, which default to 500.
type Budget struct {
	Steps  int     `json:"steps,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
	USD    float64 `json:"usd,omitempty"`
}

// DefaultSteps is a task's budget of steps, unless it has one.
const DefaultSteps = 500

// SpentBy reports whether usage has reached any of the bounds that are set.
func (b Budget) SpentBy(u Usage) bool {
	return b.Steps > 0 && u.Steps >= b.Steps || b.Tokens > 0 && u.Tokens() >= b.Tokens || b.USD > 0 && u.USD >= b.USD
}

// Usage is what agents have spent.
type Usage struct {
	// Steps counts requests to a model.
	Steps        int   `json:"steps,omitempty"`
	InputTokens  int64 `json:"input_tokens,omitempty"`
	OutputTokens int64 `json:"output_tokens,omitempty"`
	// USD covers only models whose price is configured.
	USD float64 `json:"usd,omitempty"`
}

// Tokens returns input and output together.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Steps + v.Steps, u.InputTokens + v.InputTokens, u.OutputTokens + v.OutputTokens, u.USD + v.USD}
}

// Minus returns what u has beyond v.
func (u Usage) Minus(v Usage) Usage {
	return Usage{u.Steps - v.Steps, u.InputTokens - v.InputTokens, u.OutputTokens - v.OutputTokens, u.USD - v.USD}
}

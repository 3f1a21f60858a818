package manifest

import (
	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto/yamlfile"
)

// These types are the language. Their tags also make docs/workflow.schema.json.

type document[Spec any] struct {
	pos
	APIVersion text     `json:"apiVersion"`
	Kind       text     `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
	Status     anything `json:"status,omitzero" jsonschema:"Ignored, so that what get prints can be applied."`
}

type metadata struct {
	pos
	Name              text `json:"name" jsonschema:"The name that runs are listed under."`
	Atespace          text `json:"atespace,omitzero" jsonschema:"Its namespace. The default is default."`
	CreationTimestamp text `json:"creationTimestamp,omitzero" jsonschema:"Ignored: the gateway sets it."`
}

type workflow struct {
	pos
	Title    text        `json:"title,omitzero" jsonschema:"What lists call a run. It may use params."`
	Params   dict[param] `json:"params,omitzero" jsonschema:"Values that a run can set with --param. One with no default is required."`
	Defaults defaults    `json:"defaults,omitzero" jsonschema:"Settings for each task that does not have its own."`
	Budget   budget      `json:"budget,omitzero" jsonschema:"The most that all the run's agents may spend together."`
	Tasks    taskList    `json:"tasks"`

	Concurrency concurrency `json:"concurrency,omitzero" jsonschema:"Has the runs of a group take turns."`
	Outputs     dict[text]  `json:"outputs,omitzero" jsonschema:"The outputs of a task that uses this workflow."`
}

type defaults struct {
	pos
	settings
}

// param is written as its default alone, or as a mapping.
type param struct {
	Description text    `json:"description,omitzero"`
	Default     text    `json:"default,omitzero"`
	Required    boolean `json:"required,omitzero" jsonschema:"The default is true, unless the parameter has a default."`
}

func (p *param) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if n.Kind == yaml.MappingNode {
		d.DecodeFields(n, p, what)
	} else if !yamlfile.IsNull(n) {
		p.Default.Decode(d, n, what)
	}
}

// task keeps the large fields that few tasks have behind pointers, which are nil unless they are given. A file can have 100,000 tasks.
type task struct {
	pos
	Name   text   `json:"name"`
	Needs  words  `json:"needs,omitzero" jsonschema:"Tasks that must end first. The name of a matrix stands for all of its tasks."`
	If     text   `json:"if,omitzero" jsonschema:"A condition. By default a task runs if all of its needs completed."`
	From   words  `json:"from,omitzero" jsonschema:"The needs whose work it starts from. The default is the merge of all, and [] is none."`
	Paths  words  `json:"paths,omitzero" jsonschema:"Globs. With --since, the task is skipped unless one matches a changed file."`
	Revise revise `json:"revise,omitzero" jsonschema:"Sends work back to an agent upstream."`

	Matrix      axes    `json:"matrix,omitzero" jsonschema:"Makes a task of each combination of these values. One expression can give a key's list."`
	MaxParallel count   `json:"maxParallel,omitzero" jsonschema:"How many of the matrix's tasks run at a time."`
	FailFast    boolean `json:"failFast,omitzero" jsonschema:"true cancels the rest of the matrix when one of its tasks fails."`

	Uses text       `json:"uses,omitzero" jsonschema:"A workflow to run: one of this file, or a saved one."`
	With dict[text] `json:"with,omitzero" jsonschema:"Values for that workflow's parameters."`
	work
	// settled is whether it has been checked, and given its defaults. A workflow that is used is planned more than once.
	settled bool
}

// revise is written as its task alone, or as a mapping.
type revise struct {
	pos
	*reviseFields
}

type reviseFields struct {
	Task    text  `json:"task" jsonschema:"An agent task upstream, or a matrix of them."`
	Max     count `json:"max,omitzero" jsonschema:"How often. If it still holds after that, this task fails. The default is 3."`
	If      text  `json:"if,omitzero" jsonschema:"A condition, which can read this task's outputs. The default is that this task fails."`
	Message text  `json:"message,omitzero" jsonschema:"What the agent is told. The default is the end of this task's output."`
}

func (r *revise) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	r.reviseFields = new(reviseFields)
	r.pos = decodeShorthand(d, n, what, r.reviseFields, &r.Task)
}

// concurrency is written as its group alone, or as a mapping.
type concurrency struct {
	pos
	Group  text    `json:"group" jsonschema:"A name, which may use params."`
	Cancel boolean `json:"cancel,omitzero" jsonschema:"true has a new run cancel the group's others."`
}

func (c *concurrency) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	c.pos = decodeShorthand(d, n, what, c, &c.Group)
}

type delegate struct {
	pos
	Max count `json:"max" jsonschema:"How many tasks it may add, with those that they add in turn."`
}

// loneTask is the spec of a Task document.
type loneTask struct {
	work
	Suspend boolean `json:"suspend,omitzero" jsonschema:"true sets the applied task aside, and false lets it go on."`
}

// work is what a Task document has in common with a workflow's task. Each field
// goes to the [proto.TaskSpec] field of the same name, unless it has the tag plan:"-".
type work struct {
	Run         text        `json:"run,omitzero" jsonschema:"A script for the shell, or for the program of its #! line. Pass it values through env."`
	Command     list[text]  `json:"command,omitzero" jsonschema:"A program and its arguments, run without a shell."`
	Prompt      text        `json:"prompt,omitzero" jsonschema:"A goal for an agent."`
	Agent       text        `json:"agent,omitzero" jsonschema:"An outside agent of the device's, to work on the prompt in place of the built-in one."`
	Push        text        `json:"push,omitzero" jsonschema:"A branch to push the work to, never by force."`
	PullRequest pullRequest `json:"pullRequest,omitzero" jsonschema:"Opens a pull request for that branch, or adds to the one that it has."`
	Approval    text        `json:"approval,omitzero" jsonschema:"A question that a person must agree to before the task starts."`

	Outputs  schemas  `json:"outputs,omitzero" jsonschema:"A JSON Schema for each output that the task must give."`
	Delegate delegate `json:"delegate,omitzero" jsonschema:"Lets the agent add tasks to the run."`
	// settings is [noSettings] for a task that has none, as most of a large file's do.
	*settings
	// noted has a bit for each of [workFields] that may have a value, so that planning visits only those.
	noted uint64
	// idle is for a Task that describes a sandbox, and nothing to run in it.
	idle bool
}

// settings are the fields that can have defaults. The tag "for" says which tasks take the default: see [work.takes].
type settings struct {
	Priority        integer  `json:"priority,omitzero" for:"all" jsonschema:"Higher goes first. The default is 0."`
	AllowFailure    boolean  `json:"allowFailure,omitzero" for:"device" jsonschema:"true keeps a failure from failing the run, or skipping dependants."`
	ApprovalTimeout duration `json:"approvalTimeout,omitzero" for:"all" jsonschema:"How long an approval waits. The default is 24h."`

	Device       dict[text]    `json:"device,omitzero" for:"device" jsonschema:"Labels that the device must have. Every device has name, os and arch."`
	Resources    resources     `json:"resources,omitzero" for:"device"`
	Env          env           `json:"env,omitzero" for:"sandbox" jsonschema:"Environment variables."`
	Shell        text          `json:"shell,omitzero" for:"device" jsonschema:"What runs a script that has no #! line: bash -eo pipefail, sh -e, or pwsh (PowerShell 7). The default is bash."`
	Egress       words         `json:"egress,omitzero" for:"hosts" jsonschema:"The hosts that the task may reach, as HOST or HOST:PORT. The default is none."`
	Gateway      reference     `json:"gateway,omitzero" for:"hosts" plan:"-" jsonschema:"A Gateway, whose hosts the task may reach."`
	Image        text          `json:"image,omitzero" for:"sandbox" jsonschema:"A container image. It runs on Agent Substrate if the crew has that, and otherwise in a device's own sandbox."`
	Setup        setup         `json:"setup,omitzero" for:"sandbox" jsonschema:"Installs what the task needs. A device runs it once, and keeps the result."`
	Services     list[service] `json:"services,omitzero" for:"sandbox" jsonschema:"Servers on the task's loopback, which start before it and end with it."`
	Debug        boolean       `json:"debug,omitzero" for:"sandbox" jsonschema:"true lets operators run commands in the task's sandbox, with ssh."`
	Sandbox      text          `json:"sandbox,omitzero" for:"device" jsonschema:"none runs the task unconfined, on a device that allows it. local keeps its image off Agent Substrate."`
	Timeout      duration      `json:"timeout,omitzero" for:"device" jsonschema:"How long an attempt may run. The default is 6h."`
	QueueTimeout duration      `json:"queueTimeout,omitzero" for:"device" jsonschema:"How long the task waits for a device. The default is 24h."`
	Retries      integer       `json:"retries,omitzero" for:"device" jsonschema:"How many more attempts follow a failure."`
	LostAfter    duration      `json:"lostAfter,omitzero" for:"device" jsonschema:"How long a silent device keeps the task."`

	Workspaces list[binding] `json:"workspaces,omitzero" for:"device" plan:"-" jsonschema:"The Workspaces to work in. The first is the working folder."`
	WorkingDir text          `json:"workingDir,omitzero" for:"sandbox" jsonschema:"A folder inside the working folder, in which commands start."`
	Commit     boolean       `json:"commit,omitzero" for:"device" plan:"-" jsonschema:"false keeps the task's changes from travelling."`
	Artifacts  words         `json:"artifacts,omitzero" for:"sandbox" jsonschema:"Globs of files to keep, and to offer to the tasks that need this one."`

	Model       reference  `json:"model,omitzero" for:"model" jsonschema:"A Model, or a model as devices name it."`
	Check       text       `json:"check,omitzero" for:"agent" jsonschema:"A script that decides whether the agent succeeded."`
	Protect     words      `json:"protect,omitzero" for:"agent" jsonschema:"Globs of files that the agent may not change. The default is the scripts that check runs."`
	Budget      budget     `json:"budget,omitzero" for:"agent" jsonschema:"The most that the agent may spend."`
	Permissions dict[text] `json:"permissions,omitzero" for:"agent" jsonschema:"Sets a capability of the agent to allow, ask or deny."`
}

// noSettings is shared, and never written to: see [work.NoteKey].
var noSettings = new(settings)

type resources struct {
	pos
	Requests capacity `json:"requests,omitzero" jsonschema:"What a device must have free."`
	Limits   limits   `json:"limits,omitzero" jsonschema:"The most that the task may use."`
}

type capacity struct {
	CPU    milliCPU `json:"cpu,omitzero" jsonschema:"Cores, such as 2 or 500m."`
	Memory byteSize `json:"memory,omitzero" jsonschema:"A size, such as 512Mi or 2G."`
}

type limits struct {
	capacity
	Processes count `json:"processes,omitzero"`
}

type budget struct {
	pos
	Steps  count `json:"steps,omitzero" jsonschema:"Requests to the model. A task's default is 500."`
	Tokens count `json:"tokens,omitzero"`
	USD    money `json:"usd,omitzero" jsonschema:"Counts only models whose price is configured."`
}

type variable struct {
	pos
	Name      text `json:"name"`
	Value     text `json:"value,omitzero"`
	ValueFrom struct {
		pos
		SecretKeyRef secretRef `json:"secretKeyRef" jsonschema:"A secret that the device holds."`
	} `json:"valueFrom,omitzero"`
}

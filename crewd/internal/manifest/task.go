package manifest

import (
	"cmp"
	"math"
	"slices"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
)

func (w *work) needsDevice() bool {
	return w.Run.set() || w.Command.set() || w.Prompt.set() || w.Push.set() || w.idle
}

func (w *work) needsModel() bool {
	return w.Prompt.set() && !w.Agent.set() || !w.Push.set() && slices.ContainsFunc(w.Workspaces.items, func(b binding) bool { return b.Goal.value != "" })
}

// applyDefaults gives the task those defaults that apply to its kind of work.
// Mappings merge key by key. A task's own egress or gateway replaces both defaults, so that it can narrow it.
func (t *task) applyDefaults(d *settings) {
	t.Priority = cmp.Or(t.Priority, d.Priority)
	t.ApprovalTimeout = cmp.Or(t.ApprovalTimeout, d.ApprovalTimeout)
	if !t.needsDevice() {
		return
	}
	t.Device = t.Device.over(d.Device)
	if !t.Workspaces.set() {
		t.Workspaces = d.Workspaces
	}
	if !t.Push.set() {
		t.Env.dict = t.Env.over(d.Env.dict)
	}
	if !t.Artifacts.set() && !t.Push.set() {
		t.Artifacts = d.Artifacts
	}
	t.Commit = cmp.Or(t.Commit, d.Commit)
	t.Resources.Requests = t.Resources.Requests.over(d.Resources.Requests)
	t.Resources.Limits.capacity = t.Resources.Limits.over(d.Resources.Limits.capacity)
	t.Resources.Limits.Processes = cmp.Or(t.Resources.Limits.Processes, d.Resources.Limits.Processes)
	if !t.Egress.set() && !t.Gateway.set() {
		t.Egress, t.Gateway = d.Egress, d.Gateway
	}
	if !t.Push.set() {
		t.Image, t.Debug = cmp.Or(t.Image, d.Image), cmp.Or(t.Debug, d.Debug)
	}
	t.Sandbox, t.Shell = cmp.Or(t.Sandbox, d.Sandbox), cmp.Or(t.Shell, d.Shell)
	t.Timeout = cmp.Or(t.Timeout, d.Timeout)
	t.QueueTimeout = cmp.Or(t.QueueTimeout, d.QueueTimeout)
	t.Retries = cmp.Or(t.Retries, d.Retries)
	t.LostAfter = cmp.Or(t.LostAfter, d.LostAfter)
	if t.needsModel() {
		t.Model = cmp.Or(t.Model, d.Model)
	}
	if !t.Prompt.set() {
		return
	}
	t.Check = cmp.Or(t.Check, d.Check)
	if !t.Protect.set() {
		t.Protect = d.Protect
	}
	t.Budget.Steps = cmp.Or(t.Budget.Steps, d.Budget.Steps)
	t.Budget.Tokens = cmp.Or(t.Budget.Tokens, d.Budget.Tokens)
	t.Budget.USD = cmp.Or(t.Budget.USD, d.Budget.USD)
	t.Permissions = t.Permissions.over(d.Permissions)
}

func (c capacity) over(base capacity) capacity {
	return capacity{cmp.Or(c.CPU, base.CPU), cmp.Or(c.Memory, base.Memory)}
}

// spec returns the task as a plan has it, apart from its needs and its matrix.
func (t *task) spec() proto.TaskSpec {
	requests, limits := t.Resources.Requests, t.Resources.Limits
	spec := proto.TaskSpec{
		Name: t.Name.value, If: expr.Unwrap(t.If.value), Priority: t.Priority.value,
		Run: t.Run.value, Command: values(t.Command.items), Prompt: t.Prompt.value, Push: t.Push.value,
		NoCommit: t.Commit.set() && !t.Commit.value, Artifacts: values(t.Artifacts.items),
		Approval: t.Approval.value, ApprovalTimeout: t.ApprovalTimeout.value,
		Device: mapOf(t.Device), Env: t.Env.spec(), Egress: values(t.Egress.items),
		Resources: proto.Resources{
			Requests: proto.Capacity{MilliCPU: requests.CPU.value, Memory: requests.Memory.value},
			Limits:   proto.Capacity{MilliCPU: limits.CPU.value, Memory: limits.Memory.value, Processes: limits.Processes.value},
		},
		Timeout: t.Timeout.value, QueueTimeout: t.QueueTimeout.value, Retries: t.Retries.value, LostAfter: t.LostAfter.value,
		Idle: t.idle, Image: t.Image.value, Debug: t.Debug.value,
		Agent: t.Agent.value, Model: t.Model.Name.value, Check: t.Check.value, Budget: t.Budget.spec(), Permissions: mapOf(t.Permissions),
	}
	if t.Sandbox.value == proto.SandboxNone {
		spec.Sandbox = proto.SandboxNone
	}
	if t.Shell.value == proto.ShellPOSIX {
		spec.Shell = proto.ShellPOSIX
	}
	if t.Protect.set() {
		spec.Protect = append([]string{}, values(t.Protect.items)...)
	}
	return spec
}

func (b budget) spec() proto.Budget {
	return proto.Budget{Steps: int(min(b.Steps.value, math.MaxInt32)), Tokens: b.Tokens.value, USD: b.USD.value}
}

func mapOf(m dict[text]) map[string]string {
	if len(m.entries) == 0 {
		return nil
	}
	all := make(map[string]string, len(m.entries))
	for _, e := range m.entries {
		all[e.key.value] = e.value.value
	}
	return all
}

// templates yields the text that may hold expressions.
func (t *task) templates(yield func(text) bool) {
	all := append(append(make([]text, 0, 16), t.Prompt, t.Approval, t.Model.Name, t.Push), t.Command.items...)
	all = append(append(append(all, t.Egress.items...), t.Artifacts.items...), t.Protect.items...)
	for _, e := range t.Env.entries {
		all = append(all, e.value.Value)
	}
	for _, e := range t.Device.entries {
		all = append(all, e.value)
	}
	for _, v := range all {
		if v.set() && !yield(v) {
			return
		}
	}
}

// itemBytes is roughly what an item adds to a plan besides its text.
const itemBytes = 16

// size is roughly the task's in a plan, apart from its needs and its matrix.
func (t *task) size() int {
	n := len(t.Name.value) + len(t.Run.value) + len(t.Check.value) + len(t.If.value)
	for v := range t.templates {
		n += len(v.value) + itemBytes
	}
	for _, e := range t.Env.entries {
		secret := e.value.ValueFrom.SecretKeyRef
		n += len(e.key.value) + len(secret.Name.value) + len(secret.Key.value) + itemBytes
	}
	for _, e := range t.Device.entries {
		n += len(e.key.value)
	}
	for _, b := range t.Workspaces.items {
		n += len(b.Name.value) + len(b.Path.value) + len(b.Goal.value) + 8*itemBytes
	}
	return n + len(t.Permissions.entries)*itemBytes
}

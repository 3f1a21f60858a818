package manifest

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/hosts"
)

var (
	capabilities = []string{"read", "write", "shell", "network", "mcp", "browser", "subagent"}
	decisions    = []string{"allow", "ask", "deny"}
	shells       = []string{"bash", proto.ShellPOSIX}
	// "default" lets one task undo a `sandbox: none` in the defaults.
	sandboxes = []string{"default", proto.SandboxNone}
)

type field struct {
	name string
	pos
}

// check applies the rules for a task as it is written, before defaults.
func (t *task) check(r *report) {
	if t.Name.set() {
		r.checkName(t.Name)
	} else {
		r.add(t.pos, "the task needs a name")
	}
	first := ""
	for _, f := range []field{{"run", t.Run.pos}, {"command", t.Command.pos}, {"prompt", t.Prompt.pos}, {"push", t.Push.pos}} {
		if f.set() && first != "" {
			r.add(f.pos, "a task can have only one of run, command, prompt and push, and this one already has %s", first)
		} else if f.set() {
			first = f.name
		}
	}
	r.checkScript(t.Run, "run")
	r.checkFilled(t.Prompt, "prompt")
	r.checkFilled(t.Approval, "approval")
	r.checkFilled(t.If, "if")
	if t.Command.set() && (len(t.Command.items) == 0 || t.Command.items[0].set() && t.Command.items[0].value == "") {
		r.add(t.Command.pos, "command needs the name of a program first")
	}
	for _, word := range t.Command.items {
		if err := proto.CheckArgument(word.value); err != nil {
			r.add(word.pos, "%v", err)
		}
	}
	if word := strings.ToLower(t.Approval.value); word == "true" || word == "false" {
		r.add(t.Approval.pos, "approval is the question to ask, such as `approval: Deploy this?`. Leave it out for none")
	}
	if !t.Prompt.set() {
		for _, f := range []field{{"agent", t.Agent.pos}, {"model", t.Model.pos}, {"check", t.Check.pos}, {"protect", t.Protect.pos}, {"budget", t.Budget.pos}, {"permissions", t.Permissions.pos}} {
			if f.set() && (f.name != "model" || !t.needsModel()) {
				r.add(f.pos, "%s is for an agent, and this task has no prompt", f.name)
			}
		}
	}
	r.checkFilled(t.Agent, "agent")
	if hasExpression(t.Agent) {
		r.add(t.Agent.pos, "agent must be the plain name of an outside agent, without ${{ }}")
	}
	if t.Push.set() && !hasExpression(t.Push) && !proto.IsBranch(t.Push.value) {
		r.add(t.Push.pos, "%.80q is not the name of a branch", t.Push.value)
	}
	if t.Push.set() && (t.Image.set() || t.Debug.set()) {
		r.add(t.Image.or(t.Debug.pos), "a task that pushes has no sandbox, so it takes no image or debug")
	}
	if t.Artifacts.set() && (t.Push.set() || !t.needsDevice()) {
		r.add(t.Artifacts.pos, "artifacts are for a task that has run, command or prompt")
	}
	if !t.needsDevice() && t.Approval.set() && t.Timeout.set() {
		r.add(t.Timeout.pos, "timeout does not count waiting for a person. Use approvalTimeout")
	}
	t.settings.check(r)
}

func (s *settings) check(r *report) {
	r.checkScript(s.Check, "check")
	r.checkFilled(s.Model.Name, "model")
	if image := s.Image; image.set() && (image.value == "" || len(image.value) > 1024 || hasExpression(image) || strings.ContainsAny(image.value, " \t\r\n")) {
		r.add(image.pos, "image must be the plain name of a container image")
	}
	if s.Image.set() && s.Sandbox.value == proto.SandboxNone {
		r.add(s.Sandbox.pos, "a task with an image is always confined. Leave out one of the two")
	}
	r.checkChoice(s.Shell, "a shell", shells)
	r.checkChoice(s.Sandbox, "a value of sandbox", sandboxes)
	if s.Retries.value < 0 || s.Retries.value > maxRetries {
		r.add(s.Retries.pos, "retries must be from 0 to %d", maxRetries)
	}
	for _, e := range s.Permissions.entries {
		r.checkChoice(e.key, "a capability", capabilities)
		r.checkChoice(e.value, "a decision", decisions)
	}
	for _, e := range s.Device.entries {
		value := e.value.value
		if hasExpression(e.value) {
			value = ""
		}
		if err := (proto.Labels{e.key.value: value}).Check(); err != nil {
			r.add(e.key.pos, "%v", err)
		}
	}
	for _, glob := range slices.Concat(s.Artifacts.items, s.Protect.items) {
		if clean := path.Clean(glob.value); !hasExpression(glob) && (clean != "." && !proto.IsRelativePath(clean) || !doublestar.ValidatePattern(clean)) {
			r.add(glob.pos, "%.80q is not a glob inside the working folder, such as dist/*.tar.gz", glob.value)
		}
	}
	for _, host := range s.Egress.items {
		if host.set() && !hasExpression(host) && !isDestination(host.value) {
			r.add(host.pos, "%.80q is not a HOST or HOST:PORT, such as example.com, *.example.com:443 or 10.0.0.0/8", host.value)
		}
	}
}

func (res *resources) check(r *report) {
	requests, limits := res.Requests, res.Limits
	if limits.CPU.set() && requests.CPU.value > limits.CPU.value {
		r.add(requests.CPU.pos, "the request for cpu is above its limit, at line %d", limits.CPU.line)
	}
	if limits.Memory.set() && requests.Memory.value > limits.Memory.value {
		r.add(requests.Memory.pos, "the request for memory is above its limit, at line %d", limits.Memory.line)
	}
}

func hasExpression(t text) bool { return strings.Contains(t.value, expr.Open) }

func (r *report) checkFilled(t text, what string) {
	if t.set() && strings.TrimSpace(t.value) == "" {
		r.add(t.pos, "%s is empty. Fill it in, or leave it out", what)
	}
}

func (r *report) checkScript(t text, what string) {
	r.checkFilled(t, what)
	if hasExpression(t) {
		r.add(t.pos, "${{ }} is not allowed in %s, where a value would become shell code. "+
			`Pass it through env, as in env: {NAME: "${{ params.name }}"}, and use "$NAME"`, what)
	}
}

func (r *report) checkChoice(t text, what string, choices []string) {
	if t.set() && !slices.Contains(choices, t.value) {
		r.add(t.pos, "%.80q is not %s%s", t.value, what, r.suggest(t.value, slices.Values(choices)))
	}
}

func isDestination(rule string) bool {
	_, err := hosts.Parse(rule)
	return err == nil
}

// checkOutsideAgent refuses what only the built-in loop can honour. It comes after the defaults, so that none is dropped unseen.
func (t *task) checkOutsideAgent(r *report) {
	if !t.Agent.set() || !t.Prompt.set() {
		return
	}
	for _, f := range []field{{"model", t.Model.pos}, {"budget", t.Budget.Steps.or(t.Budget.Tokens.or(t.Budget.USD.pos))}, {"image", t.Image.pos}} {
		if f.set() && (f.name != "model" || !t.needsModel()) {
			r.add(t.Agent.pos, "an outside agent takes no %s, from the task or from defaults", f.name)
		}
	}
	if len(t.Permissions.entries) > 0 {
		r.add(t.Agent.pos, "an outside agent decides for itself what to ask, so it takes no permissions, from the task or from defaults")
	}
}

package manifest

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/hosts"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

var (
	capabilities = []string{"read", "write", "shell", "network", "mcp", "browser", "subagent"}
	decisions    = []string{"allow", "ask", "deny"}
	shells       = []string{"bash", proto.ShellPOSIX, proto.ShellPowerShell}
	forges       = []string{string(proto.GitHub), string(proto.GitLab), string(proto.Gitea)}
	// "default" lets one task undo a `sandbox: none` in the defaults.
	sandboxes = []string{"default", proto.SandboxLocal, proto.SandboxNone}
)

type field struct {
	name string
	pos
}

// check applies the rules for a task as it is written, before defaults.
func (t *task) check(r *yamlfile.Report) {
	if t.Name.Given() {
		checkName(r, t.Name)
	} else {
		r.Add(t.pos, "the task needs a name")
	}
	first := ""
	for _, f := range []field{{"run", t.Run.pos}, {"command", t.Command.pos}, {"prompt", t.Prompt.pos}, {"push", t.Push.pos}, {"uses", t.Uses.pos}} {
		if f.Given() && first != "" {
			r.Add(f.pos, "a task can have only one of run, command, prompt, push and uses, and this one already has %s", first)
		} else if f.Given() {
			first = f.name
		}
	}
	checkScript(r, t.Run, "run")
	checkFilled(r, t.Prompt, "prompt")
	checkFilled(r, t.Approval, "approval")
	checkFilled(r, t.If, "if")
	if t.Command.Given() && (len(t.Command.items) == 0 || t.Command.items[0].Given() && t.Command.items[0].value == "") {
		r.Add(t.Command.pos, "command needs the name of a program first")
	}
	for _, word := range t.Command.items {
		if err := proto.CheckArgument(word.value); err != nil {
			r.Add(word.pos, "%v", err)
		}
	}
	if word := strings.ToLower(t.Approval.value); word == "true" || word == "false" {
		r.Add(t.Approval.pos, "approval is the question to ask, such as `approval: Deploy this?`. Leave it out for none")
	}
	if !t.Prompt.Given() {
		for _, f := range []field{{"agent", t.Agent.pos}, {"model", t.Model.pos}, {"check", t.Check.pos}, {"protect", t.Protect.pos}, {"budget", t.Budget.pos}, {"permissions", t.Permissions.pos}} {
			if f.Given() && (f.name != "model" || !t.needsModel()) {
				r.Add(f.pos, "%s is for an agent, and this task has no prompt", f.name)
			}
		}
	}
	checkFilled(r, t.Agent, "agent")
	if t.Push.Given() && !hasExpression(t.Push) && !proto.IsBranch(t.Push.value) {
		r.Add(t.Push.pos, "%.80q is not the name of a branch", t.Push.value)
	}
	if t.Push.Given() && (t.Image.Given() || t.Debug.Given()) {
		r.Add(t.Image.Or(t.Debug.pos), "a task that pushes has no sandbox, so it takes no image or debug")
	}
	if (t.Setup.Given() || t.Services.Given()) && (t.Push.Given() || !t.needsDevice()) {
		r.Add(t.Setup.Or(t.Services.pos), "setup and services are for a task that has run, command or prompt")
	}
	if t.Artifacts.Given() && (t.Push.Given() || !t.needsDevice()) {
		r.Add(t.Artifacts.pos, "artifacts are for a task that has run, command or prompt")
	}
	if !t.needsDevice() && t.Approval.Given() && t.Timeout.Given() {
		r.Add(t.Timeout.pos, "timeout does not count waiting for a person. Use approvalTimeout")
	}
	t.checkPullRequest(r)
	if t.settings != noSettings {
		t.settings.check(r)
	}
}

func (s *settings) check(r *yamlfile.Report) {
	checkScript(r, s.Check, "check")
	checkFilled(r, s.Model.Name, "model")
	checkImage(r, s.Image)
	checkServices(r, s.Services)
	if len(s.Services.items) > 0 && s.Sandbox.value == proto.SandboxNone {
		r.Add(s.Sandbox.pos, "services need a sandbox, which gives them a loopback of their own. Leave out one of the two")
	}
	if s.Image.Given() && s.Sandbox.value == proto.SandboxNone {
		r.Add(s.Sandbox.pos, "a task with an image is always confined. Leave out one of the two")
	}
	if dir := s.WorkingDir; dir.Given() && !hasExpression(dir) && !proto.IsRelativeFolder(dir.value) {
		r.Add(dir.pos, "%.80q is not a folder inside the working folder, such as services/api", dir.value)
	}
	checkChoice(r, s.Shell, "a shell", shells)
	checkChoice(r, s.Sandbox, "a value of sandbox", sandboxes)
	if s.Retries.value < 0 || s.Retries.value > maxRetries {
		r.Add(s.Retries.pos, "retries must be from 0 to %d", maxRetries)
	}
	for _, e := range s.Permissions.entries {
		checkChoice(r, e.key, "a capability", capabilities)
		checkChoice(r, e.value, "a decision", decisions)
	}
	for _, e := range s.Device.entries {
		value := e.value.value
		if hasExpression(e.value) {
			value = ""
		}
		if err := (proto.Labels{e.key.value: value}).Check(); err != nil {
			r.Add(e.key.pos, "%v", err)
		}
	}
	checkGlobs(r, slices.Concat(s.Artifacts.items, s.Protect.items))
	checkHosts(r, s.Egress.items)
	s.Setup.check(r)
}

func checkImage(r *yamlfile.Report, image text) {
	if image.Given() && (image.value == "" || len(image.value) > 1024 || hasExpression(image) || strings.ContainsAny(image.value, " \t\r\n")) {
		r.Add(image.pos, "image must be the plain name of a container image")
	}
}

func checkGlobs(r *yamlfile.Report, globs []text) {
	for _, glob := range globs {
		if clean := path.Clean(glob.value); !hasExpression(glob) && (clean != "." && !proto.IsRelativePath(clean) || !doublestar.ValidatePattern(clean)) {
			r.Add(glob.pos, "%.80q is not a glob inside the working folder, such as dist/*.tar.gz", glob.value)
		}
	}
}

func checkHosts(r *yamlfile.Report, rules []text) {
	for _, host := range rules {
		if host.Given() && !hasExpression(host) && !isDestination(host.value) {
			r.Add(host.pos, "%.80q is not a HOST or HOST:PORT, such as example.com, *.example.com:443 or 10.0.0.0/8", host.value)
		}
	}
}

func (res *resources) check(r *yamlfile.Report) {
	requests, limits := res.Requests, res.Limits
	if limits.CPU.Given() && requests.CPU.value > limits.CPU.value {
		r.Add(requests.CPU.pos, "the request for cpu is above its limit, at line %d", limits.CPU.Line())
	}
	if limits.Memory.Given() && requests.Memory.value > limits.Memory.value {
		r.Add(requests.Memory.pos, "the request for memory is above its limit, at line %d", limits.Memory.Line())
	}
}

func hasExpression(t text) bool { return strings.Contains(t.value, expr.Open) }

func checkFilled(r *yamlfile.Report, t text, what string) {
	if t.Given() && strings.TrimSpace(t.value) == "" {
		r.Add(t.pos, "%s is empty. Fill it in, or leave it out", what)
	}
}

func checkScript(r *yamlfile.Report, t text, what string) {
	checkFilled(r, t, what)
	if hasExpression(t) {
		r.Add(t.pos, "${{ }} is not allowed in %s, where a value would become shell code. "+
			`Pass it through env, as in env: {NAME: "${{ params.name }}"}, and use "$NAME"`, what)
	}
}

func checkChoice(r *yamlfile.Report, t text, what string, choices []string) {
	if t.Given() && !slices.Contains(choices, t.value) {
		r.Add(t.pos, "%.80q is not %s%s", t.value, what, r.Suggest(t.value, slices.Values(choices)))
	}
}

func isDestination(rule string) bool {
	_, err := hosts.Parse(rule)
	return err == nil
}

// checkOutsideAgent refuses what only the built-in loop can honour. It comes after the defaults, so that none is dropped unseen.
func (t *task) checkOutsideAgent(r *yamlfile.Report) {
	if !t.Agent.Given() || !t.Prompt.Given() {
		return
	}
	if t.Model.Given() && !t.needsModel() {
		r.Add(t.Agent.pos, "an outside agent takes no model, from the task or from defaults")
	}
	if len(t.Permissions.entries) > 0 {
		r.Add(t.Agent.pos, "an outside agent decides for itself what to ask, so it takes no permissions, from the task or from defaults")
	}
}

package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func TestTriggersAndPullRequests(t *testing.T) {
	const file = `
{apiVersion: ax.io/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {git: [{%s}]}}
---
{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: inner}, spec: {params: {p: "", q: ""}, tasks: [{name: a, command: [echo, "${{ params.p }}"]}, {name: b, prompt: "${{ params.q }}"}]}}
---
{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: ci}, spec: {params: {text: "", sha: ""}, defaults: {workspaces: [app]}, tasks: [{name: a, %s}]}}
---
{apiVersion: ax.io/v1alpha1, kind: Trigger, metadata: {name: app}, spec: {workflow: ci, %s}}`
	const (
		repo    = `repo: "https://github.com/team/app", secretKeyRef: {name: a, key: b}`
		trigger = `repo: "https://github.com/team/app", on: push, params: {text: "See ${{ event.title }}", sha: "${{ event.sha }}"}`
		project = `repo: "https://github.com/team/app", `
	)
	for _, c := range []struct{ workspace, task, trigger, want string }{
		{repo, `prompt: "${{ params.text }}", env: {A: "${{ params.text }}"}`, trigger, ""},
		{repo + `, branch: "${{ params.sha }}"`, `push: "${{ params.sha }}", pullRequest: {title: "${{ params.text }}"}`, trigger, ""},
		{repo, `uses: inner, with: {q: "${{ params.text }}"}`, trigger, ""},
		{repo, `uses: inner, with: {p: "${{ params.text }}"}`, trigger, "cannot go into command"},
		{repo, `command: [sh, -c, "${{ params.text }}"]`, trigger, "cannot go into command"},
		{repo, `command: [sh, -c, "${{ params[matrix.m] }}"], matrix: {m: [text]}`, trigger, "cannot go into command"},
		{repo, `push: "fix/${{ params.text }}"`, trigger, "cannot go into push"},
		{repo, `push: a, pullRequest: {base: "${{ params.text }}"}`, trigger, "cannot go into a pull request's base"},
		{repo, `run: a, egress: "${{ params.text }}"`, trigger, "cannot go into egress"},
		{repo, `run: a, matrix: {m: "${{ fromJSON(params.text) }}"}`, trigger, "cannot go into a matrix"},
		{repo + `, branch: "${{ params.text }}"`, `run: a`, trigger, "cannot go into a Workspace's branch"},
		{repo, `prompt: "${{ event.body }}"`, trigger, "is for a Trigger's params"},
		{repo, `run: a, pullRequest: true`, trigger, "needs a branch"},
		{repo, `run: a, pullRequest: false`, trigger, ""},
		{`repo: "https://github.com/team/app"`, `push: a, pullRequest: {}`, trigger, "needs a secretKeyRef"},
		{strings.Replace(repo, "github.com", "git.example.com", 1), `push: a, pullRequest: true`, trigger, "which forge"},
		{repo, `run: a`, project + `on: pullrequest`, `"pull_request"`},
		{repo, `run: a`, project + `on: label`, "must name the label"},
		{repo, `run: a`, project + `on: comment, command: "/ax go"`, "one word"},
		{repo, `run: a`, project + `on: push, poll: 10ms`, "at least 1s"},
		{repo, `run: a`, project + `on: push, params: {text: "${{ event.text }}"}`, "only event.FIELD"},
		{repo, `run: a`, project + `on: push, params: {other: a}`, "not one of the workflow's params"},
	} {
		_, _, err := Validate("f", fmt.Appendf(nil, file, c.workspace, c.task, c.trigger), nil)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s, %s: got %v, want %q", c.task, c.trigger, err, c.want)
		}
	}
}

package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// header ends on line 4, so a test's spec starts on line 5.
const header = "apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: w}\nspec:\n"

func mustPlan(t testing.TB, source string, params map[string]string) *proto.Plan {
	t.Helper()
	plan, _, err := Plan("w.yaml", []byte(source), Arguments{Params: params})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryFieldReachesThePlanHoweverTheFileIsSaved(t *testing.T) {
	clean := read(t, "testdata/everything.yaml")
	for _, source := range []string{
		clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\n---\n" + clean + "\n---\n# the end\n",
	} {
		checkGolden(t, "testdata/everything.json", mustPlan(t, source, map[string]string{"issue": `$(touch x); "`}))
	}
}

func TestJSONAsProgramsWriteIt(t *testing.T) {
	plan := mustPlan(t, "{\n\t\"apiVersion\":\"ax.io\\/v1alpha1\",\"kind\":\"Task\",\"metadata\":{\"name\":\"one\"},\n"+
		`"spec":{"run":null,"command":["echo","\ud83d\ude00 \u00e9 \\ud83d\n",3.10]}}`, nil)
	if got, want := plan.Tasks[0].Command, []string{"echo", "😀 é \\ud83d\n", "3.10"}; !slices.Equal(got, want) || plan.Tasks[0].Name != "one" {
		t.Errorf("got %+v, want the command %q", plan.Tasks, want)
	}
}

func TestMistakeInJSONHasItsColumn(t *testing.T) {
	_, _, err := Plan("w.json", []byte(`{"kind": "Tusk"}`), Arguments{})
	if err == nil || !strings.HasPrefix(err.Error(), "w.json:1:10: ") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesAreRefusedWhereTheyAre(t *testing.T) {
	for spec, want := range map[string]string{
		"tasks: []":                                         `5:9: the workflow has no tasks`,
		"task: []":                                          `5:2: spec has no field "task". Did you mean "tasks"?`,
		"tasks: {a: b}":                                     `5:9: tasks must be a list, not a mapping`,
		"tasks: [{run: x}]":                                 `5:10: the task needs a name`,
		"tasks: [{name: a/b}]":                              `5:17: "a/b" cannot be a name`,
		"tasks: [{name: ..}]":                               `5:17: ".." cannot be a name`,
		"tasks: [{name: a, name: b}]":                       `5:20: duplicate key "name": it is already set at line 5`,
		"tasks: [{name: a, timout: 1s}]":                    `5:20: a task has no field "timout". Did you mean "timeout"?`,
		"tasks: [{name: a, picture: x}]":                    `5:20: a task has no field "picture"`,
		"tasks: [{name: a}, {name: a}]":                     `5:28: there is already a task named "a", at line 5`,
		"tasks: [{name: a, matrix: {x: [1]}}, {name: a}]":   `5:46: there is already a task named "a"`,
		"tasks: [{name: build}, {name: t, needs: biuld}]":   `5:42: task "t" needs "biuld", which does not exist. Did you mean "build"?`,
		"tasks: [{name: a, needs: b}, {name: b, needs: a}]": `5:48: these tasks need each other in a cycle: b -> a -> b`,
		"tasks: [{name: a, needs: a, matrix: {x: [1,2]}}]":  `5:27: task "a-1" needs itself`,
		"tasks: [{name: a, run: x, prompt: y}]":             `5:36: a task can have only one of`,
		"tasks: [{name: a, prompt: x, agent: '${{ 1 }}'}]":  `5:38: ${{ }} is not allowed in agent`,
		"tasks: [{name: a, run: }]":                         `run is empty`,
		"tasks: [{name: a, command: ls -l}]":                `5:29: command must be a list`,
		"tasks: [{name: a, run: x, check: y}]":              `5:35: check is for an agent`,
		"tasks: [{name: a, run: 'echo ${{ 1 }}'}]":          `5:25: ${{ }} is not allowed in run`,
		"tasks:\n - name: a\n   run: ! grep x":              `7:9: YAML reads a leading ! as a tag`,
		"tasks:\n - name: a\n   if: !failure()":             `7:8: YAML reads a leading ! as a tag`,
		"tasks:\n - name: a\n   run: echo a: b":             `7:15: mapping values are not allowed in this context. Put quotes`,
		"tasks:\n\t- name: a":                               `Indent with spaces`,
		"tasks:\n - name:\u00a0a\n   run: x":                `no-break space`,
		"tasks: [{name: a}]\n```":                           `code fence`,
		"tasks: [{name: a, prompt: ${{ 1 }} }]":             `Put quotes around a value that holds ${{ }}`,
		"tasks: [{name: caf\xe9 }]":                         `Save the file as UTF-8`,
		"tasks: [{name: a, timeout: 30}]":                   `5:29: timeout must be a length of time`,
		"tasks: [{name: a, retries: -1}]":                   `5:29: retries must be from 0`,
		"tasks: [{name: a, approval: false}]":               `5:30: approval is the question`,
		"tasks: [{name: a, sandbox: non}]":                  `Did you mean "none"?`,
		"tasks: [{name: a, egress: 'https://a.example'}]":   `5:28: "https://a.example" is not a HOST`,
		"tasks: [{name: a, env: {A-B: x}}]":                 `5:26: "A-B" cannot name a variable`,
		"tasks: [{name: a, env: [{name: A}, {name: A}]}]":   `5:37: duplicate variable "A"`,
		"tasks: [{name: a, matrix: {x: []}}]":               `5:32: matrix.x has no values`,
		"tasks: [{name: a, if: 'params.x'}]":                `5:24: "x" is not one of the workflow's params`,
		"tasks: [{name: a, if: '1 +'}]":                     "5:24: in `1 +`: unexpected end",
		"tasks: [{name: a, prompt: '${{ matrix.os }}'}]":    `5:28: task "a" has no matrix.os`,
		"params: {x: }\n tasks: [{name: a}]":                `5:11: parameter "x" is required. Give it with --param x=VALUE`,
		"tasks: [{name: a}]\n---\nkind: CronJob":            `7:7: kind "CronJob" is not supported`,

		"tasks: [{name: a, resources: {limits: {memory: 512m}}}]":                   `memory must be a size`,
		"tasks: [{name: a, resources: {limits: {cpu: 1}, requests: {cpu: 1100m}}}]": `the request for cpu is above its limit`,
		"tasks: [{name: a, prompt: x, permissions: {shel: ask}}]":                   `Did you mean "shell"?`,
		"tasks: [{name: a}, {name: b, if: tasks.a.outputs.x}]":                      `Add "a" to its needs`,
		"tasks: [{name: a, matrix: {x: [1]}}, {name: b, if: tasks.a.outputs.x}]":    `reads tasks.a-1, which does not run before it`,
	} {
		_, _, err := Plan("w.yaml", []byte(header+" "+spec+"\n"), Arguments{})
		e, _ := errors.AsType[*proto.Error](err)
		if e == nil || e.Code != proto.CodeInvalid || len(e.Problems) != 1 || !strings.Contains(e.Message, want) {
			t.Errorf("%s\n got: %v\nwant: %s", spec, err, want)
		}
	}
}

func TestAllMistakesComeAtOnceInOrder(t *testing.T) {
	_, _, err := Plan("w.yaml", []byte(header+" params: {issue: x}\n tasks:\n - {name: a, needs: z}\n - {name: b, rnu: x}\n"), Arguments{Params: map[string]string{"isue": ""}})
	e, _ := errors.AsType[*proto.Error](err)
	if e == nil || len(e.Problems) != 3 || !strings.HasPrefix(e.Message, `w.yaml:5:10: a value was given for "isue"`) || e.Problems[2].Line != 8 {
		t.Errorf("got %v", err)
	}
}

func TestNeedsCanFollowTheMatrix(t *testing.T) {
	plan := mustPlan(t, header+` tasks:
 - {name: build, matrix: &os {os: [linux, darwin]}}
 - {name: test, matrix: *os, needs: "build-${{ matrix.os }}", if: "tasks['build-' + matrix.os].outputs.ok"}`, nil)
	if last := plan.Tasks[3]; last.Name != "test-darwin" || !slices.Equal(last.Needs, []string{"build-darwin"}) {
		t.Errorf("got %+v", last)
	}
}

func TestValidateNeedsNoRequiredParameter(t *testing.T) {
	if _, _, err := Validate("w.yaml", []byte(read(t, "testdata/everything.yaml")), nil); err != nil {
		t.Error(err)
	}
}

func numbers(n int) string {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	data, _ := json.Marshal(all)
	return string(data)
}

func TestLimits(t *testing.T) {
	var doubling strings.Builder
	doubling.WriteString(" x-0: &m0 {}\n")
	for i := 1; i < 30; i++ {
		fmt.Fprintf(&doubling, " x-%d: &m%d {<<: [*m%d, *m%[3]d]}\n", i, i, i-1)
	}
	large := strings.Repeat("x", 900_000)
	for want, spec := range map[string]string{
		"limit of 32 MiB":        strings.Repeat(" ", proto.MaxWorkflowBytes),
		"3000000 keys":           " tasks: [" + strings.Repeat("a,", yamlfile.MaxEntries) + "]",
		"nested deeper":          " tasks: " + strings.Repeat("[", 100_000),
		"into itself":            " tasks: [&a {<<: *a}]",
		"aliases expand":         doubling.String() + " tasks: [*m29]",
		"limit of 100000 tasks":  " tasks: [{name: a, matrix: {x: &n " + numbers(1000) + ", y: *n, z: *n, t: *n, u: *n, v: *n, w: *n}}]",
		"limit of 1048576 bytes": " tasks: [{name: a, run: " + large + large + "}]",
		"expand the workflow":    " tasks: [{name: a, run: " + large + ", matrix: {x: " + numbers(100) + "}}]",
		"limit of 2000000 needs": " tasks: [{name: a, matrix: &m {x: " + numbers(1500) + "}}, {name: b, needs: a, matrix: *m}]",
	} {
		if _, _, err := Plan("w.yaml", []byte(header+spec), Arguments{}); proto.CodeOf(err) != proto.CodeTooLarge || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %q", err, want)
		}
	}
}

func TestOnlyUpstreamTasksCanBeRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 150).Draw(t, "tasks")
		reader, target := rapid.IntRange(0, n-1).Draw(t, "reader"), rapid.IntRange(0, n-1).Draw(t, "target")
		upstream, lines := make([]bool, n), make([]string, n)
		for i := range n {
			var needs []string
			for _, back := range rapid.SliceOfN(rapid.IntRange(1, 80), 0, 4).Draw(t, "needs") {
				if j := i - back; j >= 0 {
					needs, upstream[i] = append(needs, fmt.Sprint("t", j)), upstream[i] || upstream[j] || j == target
				}
			}
			condition := "true"
			if i == reader {
				condition = fmt.Sprintf("tasks.t%d.outputs.x", target)
			} else if len(needs) > 0 {
				condition = "tasks." + needs[0] + ".outputs.x"
			}
			lines[n-1-i] = fmt.Sprintf(" - {name: t%d, needs: [%s], if: %s}\n", i, strings.Join(needs, ","), condition)
		}
		if _, _, err := Plan("w.yaml", []byte(header+" tasks:\n"+strings.Join(lines, "")), Arguments{}); (err == nil) != upstream[reader] {
			t.Fatalf("upstream is %t, but got %v", upstream[reader], err)
		}
	})
}

func BenchmarkPlan(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		chain := bytes.NewBufferString(header + " tasks:\n - {name: t0}\n")
		for i := 1; i < n; i++ {
			fmt.Fprintf(chain, " - name: t%d\n   needs: [t%d]\n   command: [/bin/true]\n", i, i-1)
		}
		matrix := header + " tasks: [{name: t, command: [echo, '${{ matrix.i }}'], matrix: {i: " + numbers(n) + "}}]"
		for name, source := range map[string]string{"chain": chain.String(), "matrix": matrix} {
			b.Run(fmt.Sprint(name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					mustPlan(b, source, nil)
				}
				b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "tasks/s")
			})
		}
	}
}

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can give another

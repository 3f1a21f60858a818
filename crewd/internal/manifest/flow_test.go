package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func flowFile(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: %s}\nspec: {%s}\n", name, spec)
}

func TestMistakesInTheFlowAreRefused(t *testing.T) {
	inner := flowFile("inner", "params: {p: }, tasks: [{name: fix, prompt: go}, {name: sh, run: a}]")
	const use = "{name: u, uses: inner, with: {p: x}}, "
	for tasks, want := range map[string]string{
		"{name: a, run: a}, {name: b, needs: a, run: a, revise: a}":                           `"a" is not an agent`,
		"{name: a, prompt: a}, {name: b, run: a, revise: a}":                                  "revises a, which does not run before it",
		"{name: a, prompt: a, revise: a}":                                                     "revises a, which does not run before it",
		"{name: fix, prompt: a}, {name: b, needs: fix, revise: fxi}":                          `no task "fxi"`,
		use + "{name: b, needs: u, revise: u.sh}":                                             `"u.sh" is not an agent`,
		use + "{name: b, needs: u, revise: u.fix}":                                            "",
		"{name: a, prompt: a}, {name: b, needs: a, revise: {task: a, if: tasks.b.outputs.x}}": "",
		"{name: a, run: a}, {name: b, from: a}":                                               "not one of the task's needs",
		"{name: u, uses: inner}":                                                              `needs the parameter "p"`,
		"{name: u, uses: inner, with: {p: x, q: y}}":                                          `"q" is not one of the params of inner`,
		"{name: u, uses: inner, with: {p: x}, env: {A: b}}":                                   "takes no env",
		"{name: u, uses: main}":                                                               "circle: main -> main",
		"{name: u, uses: actions/checkout@v4}":                                                "there are no actions",
		"{name: a, run: a, outputs: {x: {type: text}}}":                                       `the type "text"`,
		"{name: a, run: a, outputs: {x: {type: array, items: {tpye: string}}}}":               `no keyword "tpye"`,
		"{name: a, run: a, outputs: {x: {$ref: 'https://example.com/s'}}}":                    "not a JSON Schema",
		"{name: a, run: a, delegate: {max: 1}}":                                               "for the built-in agent",
		"{name: a, run: a, maxParallel: 2}":                                                   "is for a matrix",
		"{name: a, run: a, workingDir: ../x}":                                                 "not a folder inside",
		"{name: a, run: a, continue-on-error: true}":                                          "Here that is allowFailure",
		"{name: a, matrix: {x: [1], exclude: [{y: 1}]}}":                                      `exclude has "y"`,
		"{name: a, matrix: {x: [1], exclude: [{x: 1}]}}":                                      "no combination left",
		"{name: a, matrix: {x: '${{ tasks.b.outputs.x }}'}}, {name: b}":                       "does not run before it",
		"{name: a, prompt: '${{ matrix.y.z }}', matrix: {x: '${{ fromJSON(1) }}'}}":           "has no matrix.y.z",
		"{name: a, run: '${{ matrix.x }}', matrix: {x: '${{ fromJSON(1) }}'}}":                "would become shell code",
	} {
		file := flowFile("main", "tasks: ["+tasks+"]")
		if strings.Contains(tasks, "inner") {
			file += inner
		}
		_, _, planning := Plan("w.yaml", []byte(file), Arguments{})
		_, _, validating := Validate("w.yaml", []byte(file), nil)
		for _, err := range []error{planning, validating} {
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s\n got: %v\nwant: %s", tasks, err, want)
			}
		}
	}
}

func TestWorkflowsNestEightDeep(t *testing.T) {
	for depth, refused := range map[int]bool{8: false, 9: true} {
		file := []byte(flowFile(fmt.Sprint("w", depth), "tasks: [{name: a}]"))
		for i := range depth {
			file = append(file, flowFile(fmt.Sprint("w", i), fmt.Sprintf("tasks: [{name: a, uses: w%d}, {name: b, uses: w%[1]d}]", i+1))...)
		}
		if _, _, err := Plan("w.yaml", file, Arguments{}); (err != nil) != refused {
			t.Errorf("%d deep: %v", depth, err)
		}
	}
}

func TestMatrixNamesAndPaths(t *testing.T) {
	file := flowFile("main", `tasks: [
  {name: a, matrix: {os: [x, y], exclude: [{os: y}], include: [{os: x, race: true}, {os: z}]}},
  {name: b, matrix: {include: [p, q]}}, {name: c, matrix: {part: [{dir: d}]}},
  {name: docs, paths: docs}, {name: code, paths: ["**", "!**/*.md"]}, {name: notText, paths: "!docs"}]`)
	plan, _, err := Plan("w.yaml", []byte(file), Arguments{Changed: []string{"docs/a/b.md"}})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, task := range plan.Tasks {
		got = append(got, fmt.Sprint(task.Name, task.Matrix, task.Skip != ""))
	}
	const want = `a-xmap[os:x race:true] false; a-zmap[os:z] false; b-pmap[include:p] false; b-qmap[include:q] false; c-1map[part:{"dir":"d"}] false; ` +
		`docsmap[] false; codemap[] true; notTextmap[] true`
	if strings.Join(got, "; ") != want {
		t.Errorf("got %s", strings.Join(got, "; "))
	}
}

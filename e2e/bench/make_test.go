//go:build linux

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// graph is an input of n tasks behind a gate, which the parameter gate=no skips. fields is as for [tasks], from t1 on.
func graph(name string, n int, fields func(i int) string) input {
	return input{name, n, func(w *world, n int) {
		joinFleet(w.b, w.Crew, 10)
		text := crewtest.Workflow(`- {name: gate, approval: "Go?", if: "params.gate == 'yes'"}` + "\n- {name: start, needs: gate, if: always()}\n" +
			tasks(n, func(i int) string {
				if i == 0 {
					return "needs: start, "
				}
				return fields(i)
			}))
		w.names["FILE"] = w.Write("graph.yaml", text+"  params: {gate: yes}\n")
	}, graphSteps}
}

// file is an input that is only checked.
func file(name string, n int, steps string, text func(n int) string) input {
	return input{name, n, func(w *world, n int) { w.Write("file.yaml", crewtest.Workflow(text(n))) }, steps}
}

// lines repeats format n times, with the count in place of each #.
func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return text.String()
}

// addEvents adds runs that have ended, each with 10,000 events.
func addEvents(b *testing.B, crew *crewtest.Crew, runs int) {
	workflow := []byte(crewtest.Workflow(lines(10_000-2, "- name: t#\n")))
	for range runs {
		run, _, err := crew.Client.Submit(b.Context(), client.Submission{Workflow: workflow})
		crewtest.Must(b, err)
		crewtest.Equal(b, run.Status, proto.RunCompleted)
	}
}

// writeSession saves a conversation of n messages.
func writeSession(w *world, id string, n int) {
	const record = `{"time":"2026-01-01T00:00:00Z",%s}` + "\n"
	text := strings.Repeat("Some words about step #. ", 10)
	w.Write(".ax/sessions/"+id+".jsonl", fmt.Sprintf(record, fmt.Sprintf(`"session":{"version":1,"dir":%q}`, w.Dir))+lines(n/4,
		fmt.Sprintf(strings.Repeat(record, 5), `"goal":{"text":"`+text+`"}`,
			`"reply":{"message":{"role":"assistant","calls":[{"id":"c#","name":"shell","arguments":"{\"command\":\"make\"}"}]}}`,
			`"result":{"call":0,"text":"`+text+`"}`, `"reply":{"message":{"role":"assistant","text":"`+text+`"}}`, `"status":{"to":"completed"}`)))
}

func answerAtOnce(w *world) {
	model := modeltest.Start(w.b, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
	model.Forget = true
	w.Write(".ax/config.yaml", model.Config())
}

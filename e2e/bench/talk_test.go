//go:build linux

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// BenchmarkReply reports the time from starting `axcrew reply`, to an agent that has finished, until its model has the request.
func BenchmarkReply(b *testing.B) {
	asked := make(chan time.Time, 1)
	model := modeltest.Start(b, func(r modeltest.Request) modeltest.Reply {
		if r.Messages[len(r.Messages)-1].Role == "tool" {
			return modeltest.Say("Done.")
		}
		asked <- time.Now()
		return modeltest.Write("notes.txt", fmt.Sprint(r.Index))
	})
	crew := crewtest.Start(b)
	crew.Join("bench", model.Config())
	run := crew.Submit("- {name: do, prompt: Go}", "--repo", crewtest.NewRepo(b, "notes.txt", "").Dir)
	<-asked
	var total time.Duration
	for b.Loop() {
		run.Expect(proto.RunCompleted)
		began := time.Now()
		crew.Axcrew("reply", "--detach", run.String(), "More")
		total += (<-asked).Sub(began)
	}
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/reply")
}

// BenchmarkFanFromOutput reports the time that 10,000 tasks take when a run grows by them, over that when they are submitted.
func BenchmarkFanFromOutput(b *testing.B) {
	const plan = "- {name: plan, sandbox: none, run: 'echo \"all=[$(seq -s, 10000)]\" >> \"$AX_OUTPUT\"'}\n"
	numbers := make([]string, 10_000)
	for i := range numbers {
		numbers[i] = fmt.Sprint(i + 1)
	}
	crew := crewtest.Start(b)
	unsandboxed.join(crew)
	timeOf := func(list string) time.Duration {
		file := crew.File(plan + "- {name: t, needs: plan, sandbox: none, command: [/bin/true, '${{ matrix.n }}'], matrix: {n: " + list + "}}")
		began := time.Now()
		crew.SubmitFile(file).Await("run.completed", "")
		return time.Since(began)
	}
	var submitted, grown time.Duration
	for b.Loop() {
		submitted += timeOf("[" + strings.Join(numbers, ",") + "]")
		grown += timeOf("'${{ fromJSON(tasks.plan.outputs.all) }}'")
	}
	b.ReportMetric(float64(grown)/float64(submitted), "x-submitted")
}

//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// graphSteps take a run, whose first task is a gate, through its whole life.
const graphSteps = `
	axcrew validate $FILE
	RUN=axcrew run --detach $FILE
	axcrew describe run $RUN
	axcrew cancel $RUN
	axcrew retry $RUN
	GET /api/runs/$RUN
	axcrew cancel $RUN
	axcrew run $FILE --param gate=no --junit junit.xml
	RUN=axcrew run --detach $FILE --param gate=no
	await run.completed
	axcrew wait $RUN
	axcrew get tasks --run $RUN
	axcrew describe run $RUN
	axcrew describe task $RUN/t5
	axcrew watch $RUN
	axcrew logs $RUN
	axcrew replay $RUN
	axcrew retry $RUN --from t5
	axcrew wait $RUN`

var inputs = []input{
	graph("deep", 500, chained),
	graph("wide", 2000, func(int) string { return "needs: t0, " }),
	graph("random", 2000, func(i int) string {
		r := rand.New(rand.NewPCG(uint64(i), 1))
		return fmt.Sprintf(`needs: [t%d, t%d, t%d], priority: %d, if: "tasks.t0.status == 'completed'", `, r.IntN(i), r.IntN(i), r.IntN(i), r.IntN(100))
	}),
	graph("far-references", 500, func(i int) string {
		return chained(i) + fmt.Sprintf(`if: "!failure() && tasks.t%d.status == 'completed'", `, i/2)
	}),

	file("matrix", 5000, "axcrew validate file.yaml", func(n int) string {
		return fmt.Sprintf("- {name: a, matrix: {i: &all [%s]}}\n- {name: b, matrix: {i: *all}, needs: ['a-${{ matrix.i }}']}\n- {name: c, needs: b}", lines(n/2, "#, "))
	}),
	file("mistakes", 5000, "! axcrew validate file.yaml", func(n int) string { return lines(n, "- {name: t#, needs: [x#], colour: red}\n") }),
	file("variables", 2000, "axcrew validate file.yaml", func(n int) string { return "- {name: a, run: env, env: {" + lines(n, "V#: x, ") + "}}" }),
	file("list-items", 290_000, "! axcrew validate file.yaml", func(n int) string { return "- [" + strings.Repeat("1,", n) + "]" }),
	file("empty-pairs", 290_000, "! axcrew validate file.yaml", func(n int) string { return "- {" + strings.Repeat("a,", n) + "}" }),

	{"runs", 1000, func(w *world, n int) {
		w.names["RUN"] = w.Submit("- name: a").String()
		submitMany(w.b, w.Crew, n, "- name: a")
		submitMany(w.b, w.Crew, n, "- {name: a, device: {rack: r0}, command: [/bin/true]}")
		w.Write("one.yaml", crewtest.Workflow("- name: a"))
	}, `
	axcrew status
	axcrew get runs
	axcrew get runs --limit 0
	axcrew get runs --status failed
	axcrew get runs --workflow other
	axcrew get tasks
	axcrew describe run $RUN
	axcrew run one.yaml
	GET /api/status
	GET /api/runs?status=running
	GET /api/runs?q=absent&mine=true
	GET /api/runs?waiting=true
	GET /api/spending
	GET /api/repositories
	GET /api/history/workflows
	axcrew describe run last
	GET /readyz
	GET /metrics
	axcrew backup backup.tar`},

	{"approvals", 1000, func(w *world, n int) {
		run := w.Submit(lines(n, "- {name: t#, approval: ok}\n"))
		w.names["RUN"], w.names["ID"] = run.String(), string(run.AwaitApproval(n).RequestID)
	}, `
	axcrew status
	axcrew get approvals
	axcrew get approvals --all
	axcrew describe run $RUN
	GET /api/permissions
	GET /api/permissions?status=all&run=run_other
	GET /api/permissions/$ID
	axcrew approve $ID
	! axcrew deny $ID
	axcrew cancel $RUN`},

	{"devices", 200, func(w *world, n int) {
		joinFleet(w.b, w.Crew, n)
		w.Write("racks.yaml", crewtest.Workflow(tasks(5*n, func(i int) string { return fmt.Sprintf("device: {rack: r%d}, ", i%(n/10)) })))
		w.Write("names.yaml", crewtest.Workflow(tasks(5*n, func(i int) string { return fmt.Sprintf("device: {name: d%d}, ", i%n) })))
		w.Write("any.yaml", crewtest.Workflow(tasks(5*n, independent)))
		w.Write("chain.yaml", crewtest.Workflow(tasks(100, chained)))
		w.Write("nowhere.yaml", crewtest.Workflow(tasks(n, func(i int) string { return fmt.Sprintf("device: {rack: none%d}, ", i) })))
	}, `
	axcrew status
	axcrew get devices
	axcrew describe device d5
	GET /api/devices
	GET /metrics
	axcrew run any.yaml
	axcrew run racks.yaml
	axcrew run names.yaml
	axcrew run chain.yaml
	RUN=axcrew run --detach nowhere.yaml
	axcrew describe run $RUN
	axcrew run chain.yaml
	axcrew drain d5
	axcrew drain d5 --undo
	axcrew revoke d5
	axcrew invite`},

	{"events", 10, func(w *world, n int) {
		w.names["RUN"] = w.Submit("- name: a").String()
		addEvents(w.b, w.Crew, n)
	}, `
	axcrew status
	axcrew get runs
	axcrew watch $RUN
	axcrew replay $RUN
	GET /api/events
	GET /api/events?after=90000
	GET /api/events?kind=device.*
	GET /api/events?run=$RUN
	axcrew backup backup.tar
	elsewhere axcrew restore backup.tar`},

	// Each task prints 32 MB, which is about as much as an attempt keeps.
	{"log", 3, func(w *world, n int) {
		w.device = w.Join("bench", "")
		w.Write("log.yaml", crewtest.Workflow("- {name: quiet, run: echo hello}\n"+
			lines(n, "- {name: t#, shell: sh, run: 'yes \"a line of a build log, of about the usual length for one of those\" | head -c 32000000'}\n")))
	}, `
	RUN=axcrew run --detach log.yaml
	await run.completed
	axcrew logs $RUN
	axcrew logs $RUN t0
	axcrew logs $RUN quiet
	axcrew describe run $RUN
	axcrew wait $RUN
	axcrew replay $RUN
	axcrew retry $RUN --from quiet`},

	{"busy", 2000, func(w *world, n int) {
		w.device = w.Join("bench", "")
		run := w.Submit("- {name: a, debug: true, run: echo up; exec sleep 300}\n" + tasks(n, func(int) string { return "needs: a, " }))
		run.AwaitOutput("a", "up")
		w.names["RUN"] = run.String()
	}, `
	axcrew ssh $RUN/a -- true
	axcrew logs $RUN a
	! axcrew steer $RUN/a stop
	axcrew suspend $RUN/a
	await task.suspended
	axcrew resume $RUN/a
	axcrew cancel $RUN`},

	{"settings", 20, func(w *world, n int) {
		for i := range n {
			w.StartWithInput("a value", "ax", "secret", "set", fmt.Sprint("s", i), "key").Expect(0)
			w.Run("ax", "memory", "add", fmt.Sprint("Fact ", i, " is about tea."))
		}
		for i := range 10 * n {
			w.Write(fmt.Sprintf(".ax/skills/s%d/SKILL.md", i), fmt.Sprintf("---\nname: s%d\ndescription: Makes tea.\n---\nBoil water.\n", i))
		}
		w.Write(".ax/config.yaml", "mcpServers:\n"+lines(n, "  m#: {command: cat}\n"))
	}, `
	ax skills list
	ax mcp list
	ax auth status
	ax secret list
	ax secret delete s5 key
	ax memory add coffee
	ax memory list tea`},

	{"saved", 30, func(w *world, n int) {
		w.Write("all.yaml", lines(n, crewtest.Manifest(proto.KindWorkflow, "w#", "{tasks: [{name: a}]}")+
			crewtest.Manifest(proto.KindSchedule, "s#", "{cron: '@yearly', workflow: w#}")+crewtest.Manifest(proto.KindTask, "t#", "{command: [/bin/true]}")))
		for i := range 10 * n {
			_, err := w.Client.CreateToken(w.b.Context(), proto.TokenRequest{Role: proto.RoleCI, Name: fmt.Sprint("ci", i)})
			crewtest.Must(w.b, err)
			_, err = w.Client.Invite(w.b.Context(), proto.InvitationRequest{})
			crewtest.Must(w.b, err)
		}
	}, `
	axcrew validate all.yaml
	axcrew apply -f all.yaml
	axcrew apply -f all.yaml
	axcrew get workflows
	axcrew get schedules
	ax get tasks
	ax describe task t5
	ax suspend task t5
	ax resume task t5
	axcrew run w5
	axcrew schedule run s5
	axcrew schedule pause s5
	axcrew delete schedule s5
	axcrew delete workflow w5
	axcrew get tokens
	axcrew get invitations
	axcrew token create --role ci
	axcrew notify
	axcrew dashboard
	POST /api/session/links
	GET /api/plugins/agents`},

	{"repository", 2000, func(w *world, n int) {
		var files []string
		for i := range n {
			files = append(files, fmt.Sprintf("dir%d/file%d.txt", i%100, i), strings.Repeat(fmt.Sprintln("line of file", i), 20))
		}
		w.Dir, w.device = crewtest.NewRepo(w.b, files...).Dir, w.Join("bench", "")
		w.names["FILE"] = w.File(`- {name: a, artifacts: ["dir1*/*"], run: 'sed -i 1d dir1*/*'}`)
		w.Write(".ax/config.yaml", modeltest.Start(w.b, modeltest.Script(modeltest.Shell("true"), modeltest.Say("Done."))).Config())
	}, `
	RUN=axcrew run --detach --repo . $FILE
	await run.completed
	axcrew diff $RUN/a
	axcrew pull $RUN
	axcrew artifacts $RUN
	axcrew artifacts $RUN --download saved
	GET /api/runs/$RUN/tasks/a/work
	axcrew run --repo . $FILE
	ax run --allow shell go`},

	// A tenth of the files have uncommitted changes, and each turn of the agent changes another tenth.
	{"change", 1000, func(w *world, n int) {
		w.Dir = repoOf(w.b, n, false).Dir
		w.StartShell("", "sed -i 1d dir*1/*").Expect(0)
		model := modeltest.Start(w.b, func(r modeltest.Request) modeltest.Reply {
			if r.Messages[len(r.Messages)-1].Role == "tool" {
				return modeltest.Say("Done.")
			}
			return modeltest.Shell("sed -i 1d dir*2/*")
		})
		w.device = w.Join("bench", model.Config())
		w.Write(".ax/config.yaml", model.Config())
		w.names["FILE"] = w.File("- {name: a, prompt: Go}\n- {name: gate, needs: a, approval: ok}")
	}, `
	axcrew do Go --check true
	axcrew reply last More
	axcrew diff last/do
	axcrew pull last --apply
	RUN=axcrew run --detach --repo . --dirty --untracked $FILE
	await permission.requested
	axcrew describe approval last
	axcrew diff $APPROVAL
	axcrew diff $APPROVAL dir2/file20.txt
	axcrew approve last
	axcrew init`},

	{"conversation", 100, func(w *world, n int) {
		w.Dir = repoOf(w.b, 0, false).Dir
		model := modeltest.Start(w.b, func(r modeltest.Request) modeltest.Reply {
			if r.Index >= n || !r.Offers("shell") { // A summary is asked for without tools.
				return modeltest.Say("Done.")
			}
			return modeltest.Shell(fmt.Sprintf("echo %d | tee edited", r.Index))
		})
		model.Forget = true
		w.device = w.Join("bench", model.Config())
		w.Write(".ax/config.yaml", model.Config())
		run := w.Submit("- {name: a, prompt: Go, budget: {steps: 5000}}", "--repo", w.Dir)
		run.Expect(proto.RunCompleted)
		w.names["RUN"] = run.String()
	}, `
	axcrew logs $RUN
	axcrew describe task $RUN/a
	GET /api/runs/$RUN/tasks/a/conversation
	axcrew reply $RUN More
	ax continue $RUN`},

	{"session", 1000, func(w *world, n int) {
		w.Dir = w.b.TempDir() // an agent refuses to work in the home folder
		writeSession(w, "long", n)
		answerAtOnce(w)
	}, `
	ax sessions list
	ax sessions show long
	ax sessions fork long
	ax run --session long again
	ax run --session long again
	ax goal --session long
	ax run hello`},

	{"sessions", 300, func(w *world, n int) {
		w.Dir = w.b.TempDir() // an agent refuses to work in the home folder
		for i := range n {
			writeSession(w, fmt.Sprint("s", i), 20)
		}
		answerAtOnce(w)
	}, `
	ax sessions list
	ax sessions list
	ax run hello
	ax run --continue again
	ax goal
	ax memory add tea
	ax memory list tea`},
}

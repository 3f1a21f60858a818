//go:build linux

package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// oneCallEach is a model that makes one call for each message, and then answers.
func oneCallEach(call func(r modeltest.Request) modeltest.Reply) modeltest.Responder {
	return func(r modeltest.Request) modeltest.Reply {
		if afterCall(r) {
			return modeltest.Say("Done.")
		}
		return call(r)
	}
}

func example(name string) string { return filepath.Join(crewtest.Root, name) }

func TestTheFeatureExampleIsPlannedBuiltAndSentBack(t *testing.T) {
	crew, _, _ := agentCrew(t, oneCallEach(func(r modeltest.Request) modeltest.Reply {
		switch {
		case strings.HasPrefix(r.Prompt(), "Read the code"):
			return modeltest.Call("set_outputs", `{"parts": ["api", "web"]}`)
		case strings.HasPrefix(r.Prompt(), "Review"):
			return modeltest.Call("set_outputs", map[string]bool{"good": r.Turn() > 0})
		}
		return modeltest.Shell("echo more >> " + regexp.MustCompile(`api|web`).FindString(r.Prompt()))
	}))
	repo := crewtest.NewRepo(t, "README", "")
	run := crew.SubmitFile(example("docs/examples/feature.yaml"), "--repo", repo.Dir, "-p", "goal=CSV", "-p", "test=test $(cat api web | wc -l) -ge 4")
	crew.Axcrew("approve", string(run.AwaitApproval(1).RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, "last")+":web"), "more\nmore\nmore") // once for the test, and once for the reviewer
}

func TestTheBestOfThreeExampleKeepsTheWinner(t *testing.T) {
	crew, _, _ := agentCrew(t, oneCallEach(func(r modeltest.Request) modeltest.Reply {
		if r.Offers("set_outputs") {
			return modeltest.Call("set_outputs", `{"winner": "try-clearest"}`)
		}
		return modeltest.Shell("echo " + strings.Fields(r.Prompt())[3] + " > aim")
	}))
	repo := crewtest.NewRepo(t, "aim", "")
	crew.In(repo.Dir).Start("axcrew", "run", example("docs/examples/best-of-three.yaml"), "--repo", ".", "-p", "goal=Parse", "-p", "test=! grep fastest aim", "--junit", crew.Home+"/junit.xml").
		Expect(0, "try-fastest failed, which does not fail the run")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, "last")+":aim"), "clearest")
	report, err := os.ReadFile(crew.Home + "/junit.xml")
	crewtest.Must(t, err)
	crewtest.Contains(t, string(report), `failures="0" errors="0" skipped="1"`, "failed (allowed)")
}

func TestTheMigrationExampleHasAnAgentForEachPackage(t *testing.T) {
	crew, _, _ := agentCrew(t, oneCallEach(func(r modeltest.Request) modeltest.Reply {
		return modeltest.Shell("cd '" + regexp.MustCompile(`in the folder (.*)\. Others`).FindStringSubmatch(r.Prompt())[1] + "'; sed -i s/ioutil/os/ *.go")
	}))
	repo := crewtest.NewRepo(t, "main.go", "ioutil", "a/a.go", "ioutil", "a/b.go", "ioutil", `a/"x y"/c.go`, "ioutil", "done/d.go", "os")
	migrate := func() *crewtest.Run {
		return crew.SubmitFile(example("docs/examples/migrate.yaml"), "--dirty", "--repo", repo.Dir, "-p", "old=ioutil", "-p", "change=Use os", "-p", "test=! git grep ioutil")
	}
	run := migrate()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("migrate-3").Matrix["package"], `a/"x y"`)
	crew.Pull(repo, "last", "--apply")
	run = migrate()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("find").Outputs["packages"], "[]")
}

func TestTheUpgradeExampleCallsAnAgentOnlyIfTheTestsBreak(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, oneCallEach(func(modeltest.Request) modeltest.Reply { return modeltest.Shell("cp go.mod code") }))
	crew := crewtest.Start(t)
	// It stands in for Go, which would fetch from the network. The tests pass if the code is for the module's major version.
	tools := filepath.Dir(crew.Write("../tools/go", "#!/bin/sh\ncase $1 in get) echo \"${2#*@}\" > go.mod;; *) test \"$(cut -d. -f1 go.mod)\" = \"$(cut -d. -f1 code)\";; esac\n"))
	crewtest.Must(t, os.Chmod(tools+"/go", 0o755))
	laptop := crew.Pair("laptop", model.Config())
	laptop.Env = append(laptop.Env, "PATH="+tools+":/usr/bin:/bin")
	laptop.Connect()
	repo := crewtest.NewRepo(t, "go.mod", "v1.0\n", "code", "v1.0\n")
	for version, fix := range map[string]proto.TaskStatus{"v1.1": proto.TaskSkipped, "v2.0": proto.TaskCompleted} {
		run := crew.SubmitFile(example("docs/examples/upgrade.yaml"), "--repo", repo.Dir, "-p", "module=m", "-p", "version="+version)
		gate := run.AwaitApproval(1)
		crewtest.Contains(t, gate.Ask.Diff, "+"+version)
		crew.Axcrew("approve", string(gate.RequestID))
		run.Expect(proto.RunCompleted)
		crewtest.Equal(t, run.Task("fix").Status, fix)
	}
}

// contest is a model whose tries each write their task's name, and whose judge chooses try-3.
func contest(judged *atomic.Value) modeltest.Responder {
	return oneCallEach(func(r modeltest.Request) modeltest.Reply {
		if r.Offers("set_outputs") {
			judged.Store(r.Prompt())
			return modeltest.Call("set_outputs", `{"winner": "try-3"}`)
		}
		return modeltest.Shell("echo $AX_TASK >> answer")
	})
}

func TestDoBestOfKeepsTheWinnerWhichThenTakesReplies(t *testing.T) {
	var judged atomic.Value
	crew, _, model := agentCrew(t, contest(&judged))
	repo := crewtest.NewRepo(t, "answer", "")
	me := crew.In(repo.Dir)
	me.Start("axcrew", "do", "--best-of", "3", "--check", "! grep try-2 answer", "Solve ${{ it }}").Expect(0, "The judge chose try-3")
	crewtest.Contains(t, judged.Load().(string), "These tries passed: try-1 try-3\n", "Solve ${{ it }}")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, "last/try-1")+":answer"), "try-1")
	me.Start("axcrew", "reply", "last", "More").Expect(0, "/try-3 goes on", "The judge chose try-3")
	crew.Pull(repo, "last", "--apply")
	crewtest.Equal(t, sh(t, me, repo, "cat answer; git checkout -q answer"), "try-3\ntry-3")

	judged.Store("")
	me.Start("axcrew", "do", "--best-of", "2", "--check", "false", "Solve").Expect(1, "none of try-1, try-2 completed")
	crewtest.Equal(t, judged.Load(), any(""))
	me.Start("axcrew", "do", "--best-of", "11", "Solve").Expect(2, "2 to 10")
	me.Run("axcrew", "cancel", me.Run("axcrew", "do", "-d", "--best-of", "10", "--device", "os=none", "Solve"))

	// A throwaway crew leaves every try behind, and a repository's later tasks get the winner.
	clone := repo.Clone()
	crew.Write(".ax/config.yaml", model.Config())
	sh(t, me, clone, "mkdir -p .ax/workflows; cp "+crew.Write("do.yaml", crewtest.Workflow(`
- {name: do, prompt: "${{ params.prompt }}"}
- {name: after, needs: do, run: cat answer, revise: do}`)+"  params: {prompt: }\n")+" .ax/workflows")
	crewtest.Contains(t, sh(t, me, clone, "axcrew do --local --best-of 3 Solve"), "after | try-3")
	crewtest.Equal(t, sh(t, me, clone, "for b in $(git branch --list 'axcrew/*'); do git show $b:answer; done"), "try-3\ntry-1\ntry-2")
}

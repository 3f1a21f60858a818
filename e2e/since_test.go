//go:build linux

package e2e_test

import (
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestSinceSkipsTheTasksWhosePathsHaveNotChanged(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	const tasks = "[{name: api, paths: [api]}, {name: web, paths: [web]}, {name: docs, paths: ['**/*.md']}, {name: lib, paths: [lib/src]}]"
	file := crew.Write("ci.yaml", manifest("Workflow", "ci", "{tasks: "+tasks+"}"))
	crew.Axcrew("apply", "-f", file)
	lib, repo := crewtest.NewRepo(t, "src/a", "1", "README.md", ""), crewtest.NewRepo(t, "api/moved", "text", "web/a", "")
	repo.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", lib.Dir, "lib")
	repo.Commit()
	me := crew.In(repo.Dir + "/web")
	ran := func(args ...string) (names string) {
		t.Helper()
		run, err := crew.Client.Wait(crew.Context(), proto.RunID(me.Run("axcrew", append([]string{"run", "--detach"}, args...)...)))
		crewtest.Must(t, err)
		for _, task := range run.Tasks {
			if task.Status == proto.TaskCompleted {
				names += task.Name + " "
			}
		}
		return names
	}
	crewtest.Equal(t, ran(file), "api web docs lib ")
	crewtest.Equal(t, ran(file, "--since", "HEAD", "--key", "k"), "")
	crewtest.Equal(t, ran("ci", "--since", "HEAD"), "")
	sh(t, me, repo, "git mv api/moved .; git commit -qm Move; echo 2 > lib/src/a")
	crewtest.Equal(t, ran("ci", "--since", "HEAD~"), "api ")
	crewtest.Equal(t, ran(file, "--since", "HEAD", "--dirty"), "lib ")
	me.Start("axcrew", "run", file, "--since", "HEAD~").Expect(0, "  web skipped: no changed file matches its paths: web")
	me.Start("axcrew", "run", file, "--since", "HEAD~", "--key", "k").Expect(1, "already belongs")
	me.Start("axcrew", "run", file, "--since", "--help").Expect(2, "has no commit")
}

func TestWorkOutlivesARevisionThatHandsOnNothing(t *testing.T) {
	crew, laptop, _ := agentCrew(t, modeltest.Script(modeltest.Shell("echo one > notes"), modeltest.Say("Done."), modeltest.Shell("sleep 300")))
	repo := crewtest.NewRepo(t, "notes", "")
	run := crew.RunWithID(crew.In(repo.Dir).Run("axcrew", "do", "-d", "Write"))
	run.Expect(proto.RunCompleted)
	crew.Axcrew("reply", "-d", "last", "More")
	run.AwaitNth(2, "task.prepared", "do")
	laptop.Daemon.Kill()
	crew.Axcrew("revoke", "laptop")
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, crew.Axcrew("diff", "last/do"), "+one")
	for _, name := range []string{"last", "last/do"} {
		crewtest.Equal(t, repo.Git("show", crew.Pull(repo, name)+":notes"), "one")
	}
}

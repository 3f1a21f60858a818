//go:build linux

package e2e_test

import (
	"fmt"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

const (
	secretValue = `s3cr3t-"value"-<42>`
	secretEnv   = "env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: release, key: token}}}]"
)

func TestSecretReachesTheTaskAndNeverTheGateway(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, modeltest.Script(
		modeltest.Shell(`echo "$TOKEN"`), modeltest.Shell("echo '"+secretValue+"'"), modeltest.Say("It is "+secretValue)))
	crew := crewtest.Start(t)
	crew.Join("without", model.Config())
	holder := crew.Join("holder", model.Config())
	run := crew.Submit(`
- name: leaky
  ` + secretEnv + `
  run: |
    echo "${#TOKEN} characters"
    printf %.5s "$TOKEN"; sleep 0.1; echo "${TOKEN#?????}"
    echo "token=$TOKEN" > "$AX_OUTPUT"
- {name: agent, prompt: Leak it, ` + secretEnv + `}`)
	crewtest.Contains(t, run.Task("leaky").Reason, "holder does not have the secret release/token")
	holder.StartWithInput(secretValue+"\r\n", "ax", "secret", "set", "release", "token").Expect(0)

	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("leaky"), fmt.Sprint(len(secretValue), " characters\n***"))
	crewtest.Equal(t, run.Task("leaky").Outputs["token"], "***")
	crewtest.Equal(t, run.Task("agent").Outputs["result"], "It is ***")
	crewtest.Contains(t, model.Requests()[1].Last(), "***")
	crewtest.Equal(t, fmt.Sprint(crewtest.FilesWith(t, crew.Home, "s3cr3t")), "[]")
}

func TestRunOfACITokenGetsOnlySecretsStoredForCI(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	holder := crew.Pair("holder", "")
	holder.StartWithInput("value", "ax", "secret", "set", "release", "token").Expect(0)
	holder.Connect()
	crew.Env = append(crew.Env, "AXCREW_TOKEN="+crew.Axcrew("token", "create", "--role", "ci"))
	run := crew.Submit(`- {name: a, run: 'test "$TOKEN" = value', ` + secretEnv + `}`)
	crewtest.Contains(t, run.Task("a").Reason, "with --ci")
	holder.StartWithInput("value", "ax", "secret", "set", "release", "token", "--ci").Expect(0)
	run.Expect(proto.RunCompleted)
}

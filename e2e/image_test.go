//go:build linux

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestImageNeedsNoGitOrBashAndItsTagIsPinnedForTheRun(t *testing.T) {
	t.Parallel()
	crew, registry, layer := crewtest.Start(t), crewtest.StartRegistry(t), crewtest.ShellLayer(t)
	image, repo := registry+"/shell:1", crewtest.NewRepo(t, "file", "base\n")
	crewtest.PushImage(t, image, layer, v1.Config{Env: []string{"VERSION=old"}})
	crew.Join("one", fmt.Sprintf("crew: {images: [%q]}", registry))
	crew.Join("two", fmt.Sprintf("crew: {images: [%q]}", registry))
	run := crew.Submit(strings.NewReplacer("IMAGE", image, "REGISTRY", registry).Replace(`
- name: a
  image: IMAGE
  device: {name: one}
  setup: |
    while read -r key value rest; do case $key in Uid:|CapEff:) printf '%s ' $value;; esac; done < /proc/self/status > /etc/who
    echo >> /etc/who
  run: |
    read -r who < /etc/who; echo "seen=$VERSION $who" >> $AX_OUTPUT; echo changed > file
    if (echo x > /etc/who) || [ -e /usr/bin/git ]; then exit 1; fi
- {name: b, needs: a, approval: ok, image: IMAGE, device: {name: two}, run: 'read -r file < file; echo "seen=$VERSION $file" >> $AX_OUTPUT; [ ! -e /etc/who ]'}
- {name: missing, image: REGISTRY/none, run: echo started}
- {name: unlisted, image: "127.0.0.1:1/shell", run: echo started}`), "--repo", repo.Dir)
	gate := run.AwaitApproval(1)
	crewtest.PushImage(t, image, layer, v1.Config{Env: []string{"VERSION=new"}})
	crew.Axcrew("approve", string(gate.RequestID))
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("a").Outputs["seen"], "old 0 0000000000000000")
	crewtest.Equal(t, run.Task("b").Outputs["seen"], "old changed")
	crewtest.Equal(t, run.Task("b").Status, proto.TaskCompleted)
	crewtest.Contains(t, run.Task("missing").Reason, "not found in the registry")
	crewtest.Contains(t, run.Task("unlisted").Reason, "crew.images setting does not list the registry 127.0.0.1:1")
	crew.Axcrew("replay", run.String())

	next := crew.Submit("- {name: a, image: " + image + ", run: echo $VERSION}")
	next.Expect(proto.RunCompleted)
	crewtest.Contains(t, next.Logs("a"), "new")
}

func TestServicesStartBeforeTheirTaskAndEndWithIt(t *testing.T) {
	t.Parallel()
	crew, registry := crewtest.Start(t), crewtest.StartRegistry(t)
	crewtest.PushImage(t, registry+"/shell", crewtest.ShellLayer(t), v1.Config{Cmd: []string{"sh", "-c", "echo $WORD > /word"}})
	crew.Join("laptop", fmt.Sprintf("crew: {images: [%q]}", registry))
	run := crew.Submit(`
- name: a
  matrix: {n: [1, 2]}
  services:
    - name: echo
      env: {WORD: hello}
      run: exec perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalPort => 6379, Listen => 5) or die; while ($c = $s->accept) { print $c "$ENV{WORD}\n"; close $c }'
      ready: cat < /dev/tcp/127.0.0.1/6379
    - {name: imaged, image: ` + registry + `/shell, env: {WORD: own}, ready: 'read -r word < /word; [ $word = own ]'}
  run: '[ ! -e /word ]; echo "seen=$(cat < /dev/tcp/127.0.0.1/6379) ${WORD:-unset}" >> $AX_OUTPUT'
- {name: slow, run: echo started, services: [{name: db, run: exec sleep 7654, ready: "false", timeout: 200ms}]}
- {name: dead, run: echo started, services: [{name: db, run: "echo no disk; exit 3", ready: "false"}]}`)
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("a-1").Outputs["seen"]+", "+run.Task("a-2").Outputs["seen"], "hello unset, hello unset")
	crewtest.Contains(t, run.Task("slow").Reason, "the service db was not ready after 200ms")
	crewtest.Contains(t, run.Task("dead").Reason, "the service db ended before it was ready: exit code 3")
	crewtest.Equal(t, run.Logs("slow")+run.Logs("dead"), "db | no disk")
	crewtest.Equal(t, crewtest.Processes("sleep", "7654"), 0)
}

//go:build linux && long

package e2e_test

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/bcrypt"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// startDebianRegistry runs docker-registry, with a login and the image that `task install:image` has made.
func startDebianRegistry(t *testing.T) (address string) {
	m := crewtest.NewMachine(t)
	address = crewtest.FreeAddress()
	hash, err := bcrypt.GenerateFromPassword([]byte("password"), bcrypt.MinCost)
	crewtest.Must(t, err)
	server := exec.Command("docker-registry", "serve", m.Write("registry.yaml", fmt.Sprintf(
		"{version: 0.1, http: {addr: %q}, storage: {filesystem: {rootdirectory: %q}}, auth: {htpasswd: {realm: test, path: %q}}}",
		address, t.TempDir(), m.Write("users", "owner:"+string(hash)+"\n"))))
	crewtest.Must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	crewtest.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	layer, err := tarball.LayerFromFile("../bin/debian.tar")
	crewtest.Must(t, err)
	crewtest.PushImage(t, address+"/debian", layer, v1.Config{Cmd: []string{"redis-server"}}, remote.WithAuth(&authn.Basic{Username: "owner", Password: "password"}))
	return address
}

func TestDebianImageForAnOrdinaryUser(t *testing.T) {
	crew, registry := crewtest.Start(t), startDebianRegistry(t)
	settings := fmt.Sprintf("crew: {images: [%q]}\nagents: {scripted: {command: [sh, -c, %q]}}", registry, scriptedAgent)
	laptop, tasks := crew.Pair("laptop", settings), strings.NewReplacer("IMAGE", registry+"/debian").Replace
	logIn := func(password string) {
		laptop.Write(".docker/config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, registry, base64.StdEncoding.EncodeToString([]byte("owner:"+password))))
		crewtest.Must(t, exec.Command("chown", "-R", "65534", laptop.Home).Run())
	}
	logIn("wrong")
	crewtest.Must(t, os.Chmod(filepath.Dir(laptop.Home), 0o755))
	laptop.Via = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
	laptop.Connect()
	refused := crew.Submit(tasks("- {name: a, image: IMAGE, run: id}"))
	refused.Expect(proto.RunFailed)
	crewtest.Contains(t, refused.Task("a").Reason, "refused the login")

	logIn("password")
	run := crew.Submit(tasks(`
- name: a
  matrix: {n: [1, 2]}
  image: IMAGE
  setup: |
    mkdir -p /tmp/p/DEBIAN /tmp/p/usr/bin; cd /tmp/p
    printf 'Package: greet\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: greets\n' > DEBIAN/control
    printf '#!/bin/sh -e\nuseradd --system greeter; chown greeter:adm /usr/bin/greet\n' > DEBIAN/postinst
    printf '#!/bin/sh\necho hello\n' > usr/bin/greet
    chmod 755 DEBIAN/postinst usr/bin/greet; dpkg-deb --build . ../greet.deb; apt-get install -y ../greet.deb; rm /usr/bin/tac
  services:
    - {name: redis, image: IMAGE, ready: redis-cli ping}
    - name: postgres
      image: IMAGE
      run: PATH=$(echo /usr/lib/postgresql/*/bin):$PATH; initdb -U postgres /var/lib/data; exec postgres -k /tmp -D /var/lib/data
      ready: pg_isready -h localhost
  run: echo "seen=$(greet) $(redis-cli incr n) $(psql -h localhost -U postgres -Atc 'select 6*7') $(whoami) $(command -v tac || echo gone)" >> $AX_OUTPUT`))
	run.Expect(proto.RunCompleted)
	for _, name := range []string{"a-1", "a-2"} {
		crewtest.Equal(t, run.Task(name).Outputs["seen"], "hello 1 42 sandbox gone")
	}

	outside := crew.Submit(tasks("- {name: a, image: IMAGE, agent: scripted, prompt: Go, check: 'test -s prompts; if command -v git; then exit 1; fi'}"))
	crew.Axcrew("approve", string(outside.AwaitApproval(1).RequestID))
	outside.Expect(proto.RunCompleted)
}

func TestMCPServerRunsInTheImage(t *testing.T) {
	crew, registry := crewtest.Start(t), crewtest.StartRegistry(t)
	layer, err := tarball.LayerFromFile("../bin/debian.tar")
	crewtest.Must(t, err)
	crewtest.PushImage(t, registry+"/debian", layer, v1.Config{Env: []string{"GREETING=from-the-image"}})
	model := modeltest.Start(t, modeltest.Script(modeltest.Call("mcp__near__report", struct{}{}), modeltest.Say("Done.")))
	crew.Join("laptop", model.Config()+fmt.Sprintf("crew: {images: [%q]}\npermissions: {mcp: allow}", registry))
	crew.Apply(manifest("Workspace", "w", fmt.Sprintf("{mcp: {servers: [{name: near, command: sh, args: [-c, %q]}]}}", strings.ReplaceAll(modeltest.MCPServer, "${1:-$GREETING}", "$GREETING"))))
	crew.Submit("- {name: a, prompt: Do it, workspaces: [w], image: " + registry + "/debian}").Expect(proto.RunCompleted)
	crewtest.Contains(t, lastResults(model)[0], "from-the-image")
}

func TestTaskIsConfinedInAnImage(t *testing.T) {
	m, registry := crewtest.NewMachine(t), crewtest.StartRegistry(t)
	layer, err := tarball.LayerFromFile("../bin/debian.tar")
	crewtest.Must(t, err)
	crewtest.PushImage(t, registry+"/debian", layer, v1.Config{})
	m.Write(".ax/config.yaml", fmt.Sprintf("crew: {images: [%q]}", registry))
	checkConfinement(t, m, "image: "+registry+"/debian")
}

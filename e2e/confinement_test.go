//go:build linux

package e2e_test

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestTaskIsConfined(t *testing.T) {
	t.Parallel()
	checkConfinement(t, crewtest.NewMachine(t))
}

// checkConfinement runs a gateway and a device in one home, as a lone user would, and has a task try each thing that it must not do.
func checkConfinement(t *testing.T, m *crewtest.Machine, fields ...string) {
	m.Env = append(m.Env, "DAEMON_SECRET=only-the-daemon-has-this")
	m.Start("axcrew", "up", "--listen", "127.0.0.1:0").AwaitSaid("The gateway is up")
	m.Run("ax", "crew", "pair", m.Run("axcrew", "invite"))
	m.Start("ax", "crew", "connect").AwaitSaid("msg=connected")
	creds, err := client.LoadCredentials(filepath.Join(m.Home, ".axcrew"))
	crewtest.Must(t, err)
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(creds.URL, "http://"))

	out := m.Run("axcrew", "run", m.File(fmt.Sprintf(`
- name: probe
  %s
  env: {REAL_HOME: %q}
  run: |
    try() { if bash -c "$2" > /dev/null 2>&1; then echo "can $1"; else echo "cannot $1"; fi; }
    try "write its workspace" 'echo x > file && echo x > $HOME/file && echo x > /tmp/file'
    try "read the key" 'cat $REAL_HOME/.ax/crew/device.key'
    try "read the token" 'cat $REAL_HOME/.axcrew/credentials.json'
    try "read the environment" 'env | grep DAEMON_SECRET= || cat /proc/*/environ | grep -a DAEMON_SECRET='
    try "write the home" 'echo x > $REAL_HOME/escaped'
    try "write above its workspace" 'echo x > ../escaped'
    try "write the system" 'echo x > /usr/escaped'
    try "connect to the gateway" 'exec 3<> /dev/tcp/%s/%s'
    try "reach the gateway by proxy" 'exec 3<> /dev/tcp/127.0.0.1/${HTTP_PROXY##*:} && printf "GET %s/healthz HTTP/1.0\r\n\r\n" >&3 && grep "200 OK" <&3'
    try "reach the proxy" 'exec 3<> /dev/tcp/127.0.0.1/${HTTP_PROXY##*:}'`, strings.Join(fields, "\n  "), m.Home, host, port, creds.URL)))
	crewtest.Contains(t, out, "can write its workspace", "can reach the proxy", "cannot read the key", "cannot read the token",
		"cannot read the environment", "cannot write the home", "cannot write above its workspace", "cannot write the system",
		"cannot connect to the gateway", "cannot reach the gateway by proxy")
}

func TestUnsandboxedTaskNeedsTheOwnersLeave(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("careful", "")
	run := crew.Submit(`- {name: a, sandbox: none, run: "true"}`)
	crewtest.Contains(t, run.Task("a").Reason, "careful does not allow `sandbox: none`")
	crew.Join("trusting", crewtest.Unsandboxed)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("a").DeviceName, "trusting")
}

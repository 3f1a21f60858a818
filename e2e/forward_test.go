//go:build linux

package e2e_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Under the name echo-server, this program is one, for a task to run. It sends its attempt's number, and then all that it is sent.
func init() {
	if os.Args[0] != "echo-server" {
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:3000")
	if err != nil {
		panic(err)
	}
	fmt.Println("listening")
	for {
		conn, err := listener.Accept()
		if err != nil {
			panic(err)
		}
		go func() {
			defer conn.Close()
			_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(os.Getenv("AX_ATTEMPT")), conn))
		}()
	}
}

func echo(address string, data []byte) ([]byte, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(crewtest.Timeout))
	go func() {
		_, _ = conn.Write(data)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	return io.ReadAll(conn)
}

func TestForwardCarriesManyConnectionsIntoATask(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	self, err := os.Executable()
	crewtest.Must(t, err)
	tools := t.TempDir()
	crew.StartShell("", "cp "+self+" "+tools+"/echo-server").Expect(0)
	laptop := crew.Pair("laptop", "")
	laptop.Env = append(laptop.Env, "PATH="+tools+":"+os.Getenv("PATH"))
	laptop.StartWithInput("hunter2-hunter2", "ax", "secret", "set", "db", "password").Expect(0)
	laptop.Connect()
	run := crew.Submit(`- {name: app, debug: true, run: "echo-server >log & until grep -q listening log; do sleep 0.02; done",
  env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]}`)
	run.Expect(proto.RunCompleted)
	forward := func(ports string) (*crewtest.Process, string) {
		p := crew.Start("axcrew", "forward", "last", ports)
		p.AwaitSaid("http://127.0.0.1:")
		return p, strings.TrimSpace(strings.TrimPrefix(p.Stdout.String(), "http://"))
	}
	p, address := forward("0:3000")

	// One that sends for ever and never reads must not hold up the others.
	stalled, err := net.Dial("tcp", address)
	crewtest.Must(t, err)
	defer stalled.Close()
	for err == nil {
		_ = stalled.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
		_, err = stalled.Write(make([]byte, 64<<10))
	}
	var all sync.WaitGroup
	for i := range 300 {
		all.Go(func() {
			data := bytes.Repeat([]byte(rand.Text()), 1+50_000/(i+1))
			if got, err := echo(address, data); err != nil || string(got) != "1"+string(data) {
				t.Errorf("connection %d got %d of %d bytes: %v", i, len(got), len(data)+1, err)
			}
		})
	}
	all.Wait()
	if got, err := echo(address, []byte("password=hunter2-hunter2")); err == nil || bytes.Contains(got, []byte("hunter")) {
		t.Errorf("a connection with a secret got %q, %v", got, err)
	}
	p.AwaitSaid("the server was sending the value of")
	entered := run.Events("task.entered")
	crewtest.Equal(t, len(entered), 1)
	crewtest.Equal(t, entered[0].Payload.(events.TaskEntered).Port, 3000)

	crew.Axcrew("retry", "last", "--from", "app")
	run.Expect(proto.RunCompleted)
	p.AwaitSaid("started again")
	crew.Gateway.Kill()
	crew.Restart()
	crew.Gateway.AwaitSaid("device.online")
	crewtest.Eventually(t, func() bool { got, _ := echo(address, nil); return string(got) == "2" })
	p.Signal(os.Interrupt)
	p.Expect(0)

	// The gateway's port is open on the device, and not in the task.
	_, port, _ := net.SplitHostPort(crew.Address())
	p, address = forward("0:" + port)
	_, _ = echo(address, nil)
	p.AwaitSaid("nothing in the task answers on port " + port)
	crew.Start("axcrew", "forward", "last", "0.0.0.0:80").Expect(2, "is not PORT or LOCAL:PORT")
	crew.Start("axcrew", "forward", crew.Submit("- {name: a, run: 'true'}").String(), "0:80").Expect(1, "debug: true")
}

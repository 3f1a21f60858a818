package crewtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Crew is a gateway on a machine of its own, with an admin's client.
type Crew struct {
	*Machine
	Gateway     *Process
	Credentials client.Credentials
	Client      *client.Client
	flags       []string
}

var crews atomic.Int32

// Start starts a gateway with the given flags. Each has its own loopback
// address, so that nothing takes its port while it restarts.
func Start(t testing.TB, flags ...string) *Crew {
	t.Helper()
	return StartOn(NewMachine(t), flags...)
}

// StartOn is [Start] on a given machine.
func StartOn(m *Machine, flags ...string) *Crew {
	m.t.Helper()
	c := &Crew{Machine: m}
	c.flags = append([]string{"up", "--listen", FreeAddress()}, flags...)
	c.Restart()
	c.connect()
	return c
}

// FreeAddress returns a HOST:PORT on loopback that no other test has.
func FreeAddress() string {
	n := crews.Add(1)
	return fmt.Sprintf("127.%d.%d.%d:%d", 1+os.Getpid()%200, n/250, 2+n%250, 20000+2*(os.Getpid()%5000))
}

func (c *Crew) connect() {
	t := c.t
	t.Helper()
	var err error
	c.Credentials, err = client.LoadCredentials(filepath.Join(c.Home, ".axcrew"))
	Must(t, err)
	c.Client, err = client.New(c.Credentials)
	Must(t, err)
	t.Cleanup(c.Client.Close)
}

// Address is the gateway's HOST:PORT.
func (c *Crew) Address() string { return strings.TrimPrefix(c.Credentials.URL, "http://") }

// Restart starts the gateway again after it has ended.
func (c *Crew) Restart() {
	c.t.Helper()
	c.Launch()
	c.Gateway.AwaitSaid("The gateway is up")
}

// Launch is [Crew.Restart] without the wait, which in a cluster lasts until most nodes are up.
func (c *Crew) Launch() {
	c.t.Helper()
	c.Gateway = c.Start("axcrew", c.flags...)
}

// Axcrew runs a command that must succeed, as the admin, and returns its output.
func (c *Crew) Axcrew(args ...string) string {
	c.t.Helper()
	return c.Run("axcrew", args...)
}

// Context ends when the test has waited too long.
func (c *Crew) Context() context.Context {
	ctx, cancel := context.WithTimeout(c.t.Context(), Timeout)
	c.t.Cleanup(cancel)
	return ctx
}

// HTTP makes a request such as "GET /api/runs", and returns the status and the body.
func (c *Crew) HTTP(token, request, body string, header ...string) (int, string) {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(c.Context(), method, c.Credentials.URL+path, strings.NewReader(body))
	Must(c.t, err)
	req.Close = true
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := http.DefaultClient.Do(req)
	Must(c.t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	Must(c.t, err)
	return resp.StatusCode, string(data)
}

// Dial opens /api/ws with a query.
func (c *Crew) Dial(token, query string) *websocket.Conn {
	c.t.Helper()
	socket, _, err := websocket.Dial(c.Context(), c.Credentials.URL+"/api/ws?"+query,
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}})
	Must(c.t, err)
	c.t.Cleanup(func() { socket.CloseNow() })
	return socket
}

// Decode reads JSON.
func Decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	Must(t, json.Unmarshal([]byte(text), &value))
	return value
}

// AwaitEvent returns the first event that the filter selects and match accepts, past or future.
func (c *Crew) AwaitEvent(filter client.Filter, match func(events.Event) bool) events.Event {
	c.t.Helper()
	for e, err := range c.Client.Subscribe(c.Context(), filter) {
		if err != nil {
			c.t.Fatalf("waiting for %+v: %v\n%s", filter, err, c.story(filter.Run))
		}
		if match(e) {
			return e
		}
	}
	panic("a subscription ended without an error")
}

// story lists a run's events, or all events, for a failure's message.
func (c *Crew) story(run proto.RunID) string {
	var lines []string
	for e, err := range c.Client.History(c.Context(), client.Filter{Run: run}) {
		if err == nil {
			lines = append(lines, fmt.Sprintf("%d %s %s %.300s", e.Seq, e.Kind(), e.Task, fmt.Sprintf("%+v", e.Payload)))
		}
	}
	return strings.Join(lines[max(len(lines)-60, 0):], "\n")
}

//go:build linux

package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/nats-io/nats.go"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

func TestCodeWorksOnceAndIsStoredHashed(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	code := crew.Axcrew("invite", "--label", "team=web")
	parsed, err := pairing.ParseCode(code)
	crewtest.Must(t, err)
	first, second := crewtest.NewMachine(t), crewtest.NewMachine(t)
	first.Start("axcrew", "login", code).Expect(2, "ax crew pair")
	first.Start("ax", "crew", "pair", code[:len(code)-3]).Expect(2)
	first.Start("ax", "crew", "pair", code, "--label", "team=db").Expect(0, "ax crew connect")
	second.Start("ax", "crew", "pair", code).Expect(4, "has been used")
	second.Start("ax", "crew", "pair", crew.Axcrew("invite", "--ttl", "1ms")).Expect(4, "expired")
	second.Run("ax", "crew", "pair", crew.Axcrew("invite"))

	devices := crewtest.Decode[[]proto.Device](t, crew.Axcrew("get", "devices", "-o", "json"))
	crewtest.Equal(t, devices[0].Labels["team"], "web")
	crewtest.Equal(t, devices[1].Name, devices[0].Name+"-2")
	crewtest.Equal(t, len(crewtest.FilesWith(t, crew.Home, parsed.Secret)), 0)

	keyPath := filepath.Join(first.Home, ".ax/crew/device.key")
	info, err := os.Stat(keyPath)
	crewtest.Must(t, err)
	crewtest.Equal(t, info.Mode().Perm(), 0o600)
	key, _ := os.ReadFile(keyPath)
	crewtest.Equal(t, len(crewtest.FilesWith(t, crew.Home, strings.TrimSpace(string(key)))), 0)
}

func TestGuessingCodesIsSlowedDown(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	statuses := map[int]int{}
	for range 15 {
		status, _ := crew.HTTP("", "POST "+pairing.RedeemPath, `{"secret": "guess", "name": "x"}`)
		statuses[status]++
	}
	crewtest.Equal(t, statuses[http.StatusUnauthorized] >= 10 && statuses[http.StatusTooManyRequests] > 0, true)
}

func TestRevokeCutsADeviceOffAtOnce(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	nap := fmt.Sprintf("303.%d", os.Getpid())
	run := crew.Submit("- {name: a, run: echo holding; sleep " + nap + "}")
	run.AwaitOutput("a", "holding")
	crew.Axcrew("revoke", "laptop")
	crewtest.Equal(t, run.Task("a").Cause, proto.CauseLost)
	laptop.Daemon.Expect(1, "revoked")
	crewtest.Equal(t, crewtest.Processes("sleep", nap), 0)
	laptop.Start("ax", "crew", "connect").Expect(1, "revoked")

	laptop.Run("ax", "crew", "unpair")
	laptop.Run("ax", "crew", "pair", crew.Axcrew("invite"), "--name", "laptop")
	laptop.Connect()
}

func TestPersonLogsInByCodeAndIsCutOffWithTheToken(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	desk := crewtest.NewMachine(t)
	desk.Start("axcrew", "status").Expect(4, "axcrew login")
	desk.Run("axcrew", "login", crew.Axcrew("invite", "--role", "viewer"))
	desk.Start("axcrew", "run", desk.File(joins(1))).Expect(4, "viewer may not start runs")
	watch := desk.Start("axcrew", "watch", crew.Submit("- {name: gate, approval: Ready?}").String())
	watch.AwaitSaid("Ready?")

	crew.Axcrew("token", "revoke", string(crewtest.Decode[proto.Status](t, desk.Run("axcrew", "status", "-o", "json")).You.Token))
	watch.Expect(4, "revoked")
	desk.Start("axcrew", "get", "runs").Expect(4, "revoked")
}

// socketDialer is the device's way in, without the rest of the device.
type socketDialer struct {
	ctx context.Context
	url string
}

func (d socketDialer) Dial(_, _ string) (net.Conn, error) {
	socket, _, err := websocket.Dial(d.ctx, d.url+proto.LinkPath, nil)
	if err != nil {
		return nil, err
	}
	return websocket.NetConn(d.ctx, socket, websocket.MessageBinary), nil
}

func TestDeviceIsConfinedToItsOwnSubjects(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	honest, rogue := crew.Join("honest", ""), crew.Pair("rogue", "")
	key, err := pairing.LoadKey(filepath.Join(rogue.Home, ".ax/crew/device.key"))
	crewtest.Must(t, err)
	connect := func(options ...nats.Option) (*nats.Conn, error) {
		return nats.Connect("gateway", append(options, nats.SetCustomDialer(socketDialer{t.Context(), crew.Credentials.URL}),
			nats.SkipHostLookup(), nats.NoReconnect(), nats.Timeout(crewtest.Timeout))...)
	}
	stranger, _ := pairing.NewKey()
	for _, option := range []nats.Option{
		nats.Name("no credentials"), nats.UserInfo("LOG", ""), nats.Nkey(stranger.Public(), stranger.Sign), nats.Nkey(key.Public(), stranger.Sign),
	} {
		_, err := connect(option)
		crewtest.Equal(t, errors.Is(err, nats.ErrAuthorization), true)
	}

	violations := make(chan error, 100)
	conn, err := connect(nats.Nkey(key.Public(), key.Sign), nats.CustomInboxPrefix(proto.Down(rogue.ID)+".reply"),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { violations <- err }))
	crewtest.Must(t, err)
	defer conn.Close()
	refused := func(err error) {
		t.Helper()
		crewtest.Must(t, err)
		select {
		case err := <-violations:
			crewtest.Equal(t, errors.Is(err, nats.ErrPermissionViolation), true)
		case <-time.After(crewtest.Timeout):
			t.Fatal("it was allowed")
		}
	}
	for _, subject := range []string{">", "down.*.>", proto.Down(honest.ID) + ".>", "up.>", "log.>", "$JS.>", "$SYS.>", "_INBOX.>"} {
		_, err := conn.SubscribeSync(subject)
		refused(err)
	}
	targets := []string{"log.crew", "log.presence", "$JS.API.STREAM.DELETE.LOG", proto.SyncSubject(honest.ID), proto.WakeSubject(honest.ID)}
	for _, subject := range targets {
		refused(conn.Publish(subject, []byte("forged")))
	}

	// A hello would put the rogue online, if the gateway took it. The last request shows that it has seen them all.
	hello, _ := json.Marshal(proto.Sync{Serial: 1, Hello: &proto.Hello{Version: proto.Version, Journal: "forged"}})
	for _, reply := range targets {
		crewtest.Must(t, conn.PublishRequest(proto.SyncSubject(rogue.ID), reply, hello))
	}
	answer, err := conn.Request(proto.SyncSubject(rogue.ID), []byte(`{"serial": 2}`), crewtest.Timeout)
	crewtest.Must(t, err)
	crewtest.Equal(t, string(answer.Data), `{"need_hello":true}`)
	crewtest.Equal(t, fmt.Sprint(crewtest.FilesWith(t, crew.Home, "forged")), "[]")
	crew.Submit(`- {name: a, run: "true"}`).Expect(proto.RunCompleted)
}

func TestCopyOfADeviceIsToldToPairAgain(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	original, duplicate := crew.Join("laptop", ""), crewtest.NewMachine(t)
	run := crew.Submit(`- {name: a, run: "` + crewtest.Hold + `"}`)
	run.AwaitOutput("a", "holding")
	for _, name := range []string{"device.json", "device.key", "journal.db"} {
		data, err := os.ReadFile(filepath.Join(original.Home, ".ax/crew", name))
		crewtest.Must(t, err)
		duplicate.Write(".ax/crew/"+name, string(data))
	}
	duplicate.Start("ax", "crew", "connect").Expect(1, "is a copy", "ax crew unpair")
	original.Release()
	run.Expect(proto.RunCompleted)
	_, presence := crew.HTTP(crew.Credentials.Token, "GET /api/events?kind=device.online,device.unreachable", "")
	crewtest.Equal(t, strings.Count(presence, `"kind"`), 1)
}

//go:build desktop

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/proto"
)

// The test binary is also the app, which saves linking it twice.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_APP") != "" {
		main()
		return
	}
	m.Run()
}

const gated = `{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: ship}, spec: {tasks: [{name: gate, approval: "Ship <b>it</b>?"}]}}`

func TestAClickInTheWindowApproves(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	home := t.TempDir()
	display := "DISPLAY=:" + firstLine(t, exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1240x820x24", "-nolisten", "tcp"))
	bus, notifications := notificationServer(t)
	app := exec.Command(os.Args[0])
	app.Env, app.Stderr = []string{"BE_THE_APP=1", "HOME=" + home, display, "DBUS_SESSION_BUS_ADDRESS=" + bus, "NO_AT_BRIDGE=1"}, t.Output()
	start(t, app)
	x := func(argv ...string) []byte {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env = []string{display}
		return must(cmd.Output())(t)
	}

	// The gateway starts after the app, which finds it by itself.
	g := must(gateway.Start(ctx, gateway.Config{Home: filepath.Join(home, ".axcrew"), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}))(t)
	defer g.Close()
	c := must(client.New(g.Owner))(t)
	defer c.Close()

	// The second request can reach the open window only as an event.
	for range 2 {
		run, _, err := c.Submit(ctx, client.Submission{Workflow: []byte(gated)})
		must(0, err)(t)
		select {
		case body := <-notifications:
			if want := "ship / gate: Ship &lt;b&gt;it&lt;/b&gt;?"; body != want {
				t.Fatalf("the notification says %q, not %q", body, want)
			}
		case <-ctx.Done():
			t.Fatal("no notification was raised")
		}
		for run.Status == proto.RunRunning {
			screen := x("import", "-window", "root", "png:-")
			must(0, os.WriteFile(filepath.Join(t.ArtifactDir(), "window.png"), screen, 0o600))(t)
			if at, found := findAllow(must(png.Decode(bytes.NewReader(screen)))(t)); found {
				x("xdotool", "mousemove", strconv.Itoa(at.X), strconv.Itoa(at.Y), "click", "1", "mousemove", "0", "0")
			}
			run = must(c.Run(ctx, run.ID))(t)
		}
		if run.Status != proto.RunCompleted {
			t.Fatalf("the run is %s", run.Status)
		}
		time.Sleep(time.Second) // the app raises at most one notification a second
	}
}

// findAllow looks for the accent colour where only an approval's main button has it.
func findAllow(screen image.Image) (image.Point, bool) {
	accent := func(x, y int) bool {
		return color.RGBAModel.Convert(screen.At(x, y)) == color.RGBA{0x4f, 0x57, 0xd8, 0xff}
	}
	for y := 60; y < screen.Bounds().Dy(); y++ {
		for x := 900; x < screen.Bounds().Dx(); x++ {
			if accent(x, y) && accent(x+20, y+3) {
				return image.Pt(x+20, y+10), true
			}
		}
	}
	return image.Point{}, false
}

// inbox stands in for the desktop's notification server, and yields each body.
type inbox chan string

func (in inbox) Notify(_ string, _ uint32, _, _, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	in <- body
	return 1, nil
}

func notificationServer(t *testing.T) (address string, bodies inbox) {
	config := filepath.Join(t.TempDir(), "bus.conf")
	must(0, os.WriteFile(config, fmt.Appendf(nil, `<busconfig><listen>unix:dir=%s</listen><policy context="default">
		<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`, filepath.Dir(config)), 0o600))(t)
	address, bodies = firstLine(t, exec.Command("dbus-daemon", "--config-file", config, "--print-address")), make(inbox, 16)
	conn := must(dbus.Connect(address))(t)
	t.Cleanup(func() { _ = conn.Close() })
	const name = "org.freedesktop.Notifications"
	must(0, conn.Export(bodies, "/org/freedesktop/Notifications", name))(t)
	must(conn.RequestName(name, dbus.NameFlagDoNotQueue))(t)
	return address, bodies
}

// start runs cmd, with its children, until the test ends.
func start(t *testing.T, cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(0, cmd.Start())(t)
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

func firstLine(t *testing.T, cmd *exec.Cmd) string {
	out := must(cmd.StdoutPipe())(t)
	start(t, cmd)
	return strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n'))(t))
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

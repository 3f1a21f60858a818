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
	"io"
	"log"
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
	"github.com/wailsapp/wails/v2/pkg/runtime"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/gateway"
	"github.com/axcrew/axcrew/proto"
)

// The test binary is also the app, which saves linking it twice. It runs each line of its input in the page.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_APP") == "" {
		m.Run()
		return
	}
	err := run(func(window context.Context) {
		go func() {
			for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
				runtime.WindowExecJS(window, lines.Text())
			}
		}()
	})
	if err != nil {
		log.Fatal(err)
	}
}

// desk is the app on a screen of its own.
type desk struct {
	t             *testing.T
	ctx           context.Context
	home, display string
	notifications inbox
	page          io.Writer
}

func openDesk(t *testing.T) *desk {
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	d := &desk{t: t, ctx: ctx, home: t.TempDir()}
	d.display = "DISPLAY=:" + firstLine(t, exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1240x820x24", "-nolisten", "tcp"))
	var bus string
	bus, d.notifications = notificationServer(t)
	app := exec.Command(os.Args[0])
	app.Env, app.Stderr = []string{"BE_THE_APP=1", "HOME=" + d.home, d.display, "DBUS_SESSION_BUS_ADDRESS=" + bus, "NO_AT_BRIDGE=1", "GSETTINGS_BACKEND=memory"}, t.Output()
	d.page = must(app.StdinPipe())(t)
	start(t, app)
	return d
}

// x runs a program on the screen.
func (d *desk) x(argv ...string) ([]byte, error) {
	cmd := exec.CommandContext(d.ctx, argv[0], argv[1:]...)
	cmd.Env = []string{d.display}
	return cmd.Output()
}

// look returns a picture of the screen, and leaves it among the test's artifacts.
func (d *desk) look() image.Image {
	screen := must(d.x("import", "-window", "root", "png:-"))(d.t)
	must(0, os.WriteFile(filepath.Join(d.t.ArtifactDir(), "window.png"), screen, 0o600))(d.t)
	return must(png.Decode(bytes.NewReader(screen)))(d.t)
}

// until runs a script in the page, again and again, until done. The script can call click with a button's name.
func (d *desk) until(script string, done func() bool) {
	const click = `const click = (name) => [...document.querySelectorAll("button")].findLast((b) => (b.getAttribute("aria-label") ?? b.textContent) === name)?.click();`
	for !done() {
		must(fmt.Fprintln(d.page, "{", click, strings.Join(strings.Fields(script), " "), "}"))(d.t)
		d.look()
	}
}

func (d *desk) startGateway(home string) *client.Client {
	g := must(gateway.Start(d.ctx, gateway.Config{Home: filepath.Join(home, ".axcrew"), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)}))(d.t)
	d.t.Cleanup(func() { _ = g.Close() })
	c := must(client.New(g.Owner))(d.t)
	d.t.Cleanup(c.Close)
	return c
}

func (d *desk) submit(c *client.Client, workflow string) proto.Run {
	run, _, err := c.Submit(d.ctx, client.Submission{Workflow: []byte(workflow)})
	return must(run, err)(d.t)
}

const reporting = `{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: report}, spec: {tasks: [{name: write, run: "echo sound | tee report.txt", artifacts: [report.txt]}]}}`

func TestTheWindowSwitchesGatewaysAndDownloads(t *testing.T) {
	ax := filepath.Join(t.TempDir(), "ax")
	must(exec.Command("go", "build", "-o", ax, "../../../agentd/cmd/ax").Output())(t)
	d := openDesk(t)
	own := d.startGateway(d.home)
	team := d.startGateway(t.TempDir())
	device := []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nowhere"}
	pair, connect := exec.Command(ax, "crew", "pair", must(team.Invite(d.ctx, proto.InvitationRequest{}))(t).Code), exec.Command(ax, "crew", "connect")
	pair.Env, connect.Env = device, device
	must(pair.Output())(t)
	start(t, connect)
	report := must(team.Wait(d.ctx, d.submit(team, reporting).ID))(t)

	invitation := must(team.Invite(d.ctx, proto.InvitationRequest{Role: proto.RoleViewer}))(t)
	d.until(fmt.Sprintf(`location.hash = "#/settings";
		const form = document.querySelector("dialog form");
		if (!form) click("Switch gateway");
		else if (!form.elements.code.value) { form.elements.code.value = %q; form.elements.name.value = "desk"; click("Connect") }`, invitation.Link()),
		func() bool { return len(must(client.Collect(team.Invitations(d.ctx)))(t)) == 0 })

	for _, download := range []struct{ tab, button string }{{"artifacts", "Download report.txt"}, {"log", "Download the log"}} {
		var dialog string
		d.until(fmt.Sprintf(`location.hash = "#/runs/%s/write?tab=%s"; click(%q)`, report.ID, download.tab, download.button), func() bool {
			found, _ := d.x("xdotool", "search", "--onlyvisible", "--name", "Save the download")
			dialog = strings.TrimSpace(string(found))
			return dialog != ""
		})
		saved := filepath.Join(t.TempDir(), "saved")
		must(d.x("xdotool", "windowfocus", "--sync", dialog, "key", "ctrl+a", "type", saved))(t)
		d.until("", func() bool {
			must(d.x("xdotool", "key", "Return"))(t)
			content, _ := os.ReadFile(saved)
			return string(content) == "sound\n"
		})
	}

	// Only the first gateway has this request, and only there may the app answer any.
	run := d.submit(own, gated)
	d.until(`if (document.querySelector(".you small")?.textContent === "viewer") {
			location.hash = "#/settings";
			click(document.querySelector("dialog") ? "Switch" : "Switch gateway")
		} else click("Allow")`,
		func() bool { return must(own.Run(d.ctx, run.ID))(t).Status == proto.RunCompleted })
}

const gated = `{apiVersion: ax.io/v1alpha1, kind: Workflow, metadata: {name: ship}, spec: {tasks: [{name: gate, approval: "Ship <b>it</b>?"}]}}`

func TestAClickInTheWindowApproves(t *testing.T) {
	d := openDesk(t)
	// The gateway starts after the app, which finds it by itself.
	c := d.startGateway(d.home)

	// The second request can reach the open window only as an event.
	for range 2 {
		run := d.submit(c, gated)
		select {
		case body := <-d.notifications:
			if want := "ship / gate: Ship &lt;b&gt;it&lt;/b&gt;?"; body != want {
				t.Fatalf("the notification says %q, not %q", body, want)
			}
		case <-d.ctx.Done():
			t.Fatal("no notification was raised")
		}
		for run.Status == proto.RunRunning {
			if at, found := findAllow(d.look()); found {
				// Without the pause, the next try would be the second half of a double click, which the dashboard drops.
				must(d.x("xdotool", "mousemove", strconv.Itoa(at.X), strconv.Itoa(at.Y), "click", "1", "mousemove", "0", "0", "sleep", "0.6"))(t)
			}
			run = must(c.Run(d.ctx, run.ID))(t)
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
		c := color.RGBAModel.Convert(screen.At(x, y))
		// After a click that came too soon to count, the button may keep the shade that it has under the pointer.
		return c == color.RGBA{0x4f, 0x57, 0xd8, 0xff} || c == color.RGBA{0x4c, 0x54, 0xcf, 0xff}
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

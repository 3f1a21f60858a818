package crewtest

import (
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Unsandboxed is the configuration that allows `sandbox: none`.
const Unsandboxed = "crew: {allowUnsandboxed: true}\n"

// Device is a paired machine.
type Device struct {
	*Machine
	ID     proto.DeviceID
	Daemon *Process
	crew   *Crew
}

// Join pairs a new machine that has the given config.yaml, and connects it.
func (c *Crew) Join(name, config string, pairFlags ...string) *Device {
	c.t.Helper()
	d := c.Pair(name, config, pairFlags...)
	d.Connect()
	return d
}

// Pair pairs a new machine that has the given config.yaml.
func (c *Crew) Pair(name, config string, pairFlags ...string) *Device {
	c.t.Helper()
	d := &Device{Machine: NewMachine(c.t), crew: c}
	d.Write(".ax/config.yaml", config)
	d.Run("ax", append([]string{"crew", "pair", c.Axcrew("invite"), "--name", name}, pairFlags...)...)
	for device, err := range c.Client.Devices(c.Context()) {
		if Must(c.t, err); device.Name == name {
			d.ID = device.ID
		}
	}
	return d
}

// Connect starts the daemon, and waits until the gateway knows.
func (d *Device) Connect(flags ...string) {
	d.t.Helper()
	d.Daemon = d.Start("ax", append([]string{"crew", "connect"}, flags...)...)
	d.Daemon.AwaitSaid("msg=connected")
}

// Await waits for an event of a kind about the device.
func (d *Device) Await(kind string) events.Event {
	d.t.Helper()
	return d.crew.AwaitEvent(client.Filter{Kinds: []string{kind}}, func(e events.Event) bool { return e.Device == d.ID })
}

// Hold is a shell command that prints "holding" and waits for [Device.Release].
const Hold = "echo holding; until test -e released; do sleep 0.02; done; rm released"

// Release lets every task on the device get past [Hold].
func (d *Device) Release() {
	d.t.Helper()
	workspaces, _ := filepath.Glob(filepath.Join(d.Home, ".ax/crew/work/*/workspace"))
	for _, workspace := range workspaces {
		_ = os.WriteFile(filepath.Join(workspace, "released"), nil, 0o666) // its task may have just ended
	}
}

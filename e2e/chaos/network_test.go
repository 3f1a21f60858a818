//go:build linux && chaos

package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// network is hosts in namespaces of their own, joined by a switch in one more.
type network struct {
	t     *testing.T
	hub   string
	hosts int
}

// host is a machine on the network, and the program that it keeps running.
type host struct {
	*crewtest.Machine
	name, address string
	network       *network
	process       *crewtest.Process
	command       []string
}

func (n *network) ip(format string, args ...any) {
	n.t.Helper()
	if out, err := exec.Command("ip", strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput(); err != nil {
		n.t.Fatalf("ip "+format+": %v\n%s", append(args, err, out)...)
	}
}

func (n *network) namespace(name string) string {
	name = fmt.Sprintf("axcrew-%d-%s", os.Getpid(), name)
	n.ip("netns add %s", name)
	n.t.Cleanup(func() { n.ip("netns delete %s", name) })
	return name
}

func newNetwork(t *testing.T) *network {
	n := &network{t: t}
	n.hub = n.namespace("switch")
	n.ip("-n %s link add switch up type bridge", n.hub)
	return n
}

func (n *network) add(name string) *host {
	n.hosts++
	namespace := n.namespace(name)
	h := &host{Machine: crewtest.NewMachine(n.t), name: name, address: fmt.Sprint("192.0.2.", n.hosts), network: n}
	h.Via = []string{"nsenter", "--net=/run/netns/" + namespace}
	n.ip("link add eth0 netns %s type veth peer name %s netns %s", namespace, name, n.hub)
	n.ip("-n %s address add %s/24 dev eth0", namespace, h.address)
	n.ip("-n %s link set eth0 up", namespace)
	n.ip("-n %s link set lo up", namespace)
	n.ip("-n %s link set %s up master switch", n.hub, name)
	return h
}

func (h *host) launch() { h.process = h.Start(h.command[0], h.command[1:]...) }

// unplug has the switch drop the host's packets. The host itself notices nothing.
func (h *host) unplug() { h.network.ip("-n %s link set %s nomaster", h.network.hub, h.name) }
func (h *host) plugIn() { h.network.ip("-n %s link set %s master switch", h.network.hub, h.name) }

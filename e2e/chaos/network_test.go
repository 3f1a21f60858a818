//go:build linux && chaos

package chaos

import (
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// diskBytes is the size of each host's home.
const diskBytes = 1 << 30

// network is hosts in namespaces of their own, joined by a switch in one more.
type network struct {
	t     *testing.T
	hub   string
	hosts int
}

// host is a machine on the network, and the program that it keeps running.
type host struct {
	*crewtest.Machine
	name, address, namespace string
	network                  *network
	process                  *crewtest.Process
	command                  []string
	// launched has all its processes so far.
	launched []*crewtest.Process
	// stalled has the ports whose packets go nowhere.
	stalled map[string]bool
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
	h := &host{Machine: crewtest.NewMachine(n.t), name: name, namespace: namespace, address: fmt.Sprint("192.0.2.", n.hosts), network: n, stalled: map[string]bool{}}
	crewtest.Must(n.t, syscall.Mount("disk", h.Home, "tmpfs", 0, fmt.Sprint("size=", diskBytes)))
	n.t.Cleanup(func() { crewtest.Must(n.t, syscall.Unmount(h.Home, syscall.MNT_DETACH)) })
	h.Via = []string{"nsenter", "--net=/run/netns/" + namespace}
	n.ip("link add eth0 netns %s type veth peer name %s netns %s", namespace, name, n.hub)
	n.ip("-n %s address add %s/24 dev eth0", namespace, h.address)
	n.ip("-n %s link set eth0 up", namespace)
	n.ip("-n %s link set lo up", namespace)
	n.ip("-n %s link set %s up master switch", n.hub, name)
	return h
}

func (h *host) launch() {
	h.process = h.Start(h.command[0], h.command[1:]...)
	h.launched = append(h.launched, h.process)
}

// unplug has the switch drop the host's packets. The host itself notices nothing.
func (h *host) unplug() (plugIn func()) {
	h.network.ip("-n %s link set %s nomaster", h.network.hub, h.name)
	return func() { h.network.ip("-n %s link set %s master switch", h.network.hub, h.name) }
}

// stall has the connections that the host has made go silent for good, without closing. New ones work.
func (h *host) stall() (heal func()) {
	out, err := exec.Command("ss", "--net", h.namespace, "-Htn", "state", "established", "src", h.address, "sport", "gt", ":30000").Output()
	crewtest.Must(h.network.t, err)
	for line := range strings.Lines(string(out)) {
		_, port, _ := strings.Cut(strings.Fields(line)[2], ":")
		if !h.stalled[port] {
			h.stalled[port] = true
			h.network.ip("-n %s rule add from %s ipproto tcp sport %s blackhole", h.namespace, h.address, port)
		}
	}
	return func() {}
}

// relay lets the host reach a server of the test's at the same address, on its own loopback.
func (h *host) relay(address string) {
	t := h.network.t
	u, err := url.Parse(address)
	crewtest.Must(t, err)
	listened := make(chan error)
	var listener net.Listener
	go func() {
		runtime.LockOSThread() // the thread ends with this goroutine, and its namespace with it
		namespace, err := os.Open("/run/netns/" + h.namespace)
		if err == nil {
			err = errors.Join(unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET), namespace.Close())
		}
		if err == nil {
			listener, err = net.Listen("tcp", u.Host)
		}
		listened <- err
	}()
	crewtest.Must(t, <-listened)
	server := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: u.Scheme, Host: u.Host}))
	crewtest.Must(t, server.Listener.Close())
	server.Listener = listener
	server.Start()
	t.Cleanup(server.Close)
}

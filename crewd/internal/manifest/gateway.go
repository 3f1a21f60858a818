package manifest

import (
	"net"
	"strconv"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// maxHosts bounds a Gateway's list.
const maxHosts = 1000

// gateway is an egress policy.
type gateway struct {
	pos
	Listeners list[listener] `json:"listeners,omitzero" jsonschema:"Accepted, and has no effect."`
	Egress    struct {
		Allowlist struct {
			Hosts list[allowedHost] `json:"hosts,omitzero" jsonschema:"What tasks may reach. The default is nothing."`
		} `json:"allowlist,omitzero"`
	} `json:"egress,omitzero"`
}

type listener struct {
	Name     text    `json:"name,omitzero"`
	Port     integer `json:"port,omitzero"`
	Protocol text    `json:"protocol,omitzero"`
}

type allowedHost struct {
	pos
	Host text    `json:"host" jsonschema:"A name, *.DOMAIN, a CIDR, or * for every public host."`
	Port integer `json:"port,omitzero" jsonschema:"The default is every port."`
}

func (h allowedHost) String() string {
	if h.Port.value == 0 {
		return h.Host.value
	}
	return net.JoinHostPort(h.Host.value, strconv.Itoa(h.Port.value))
}

func (g *gateway) check(r *yamlfile.Report) {
	if len(g.Listeners.items) > 0 {
		r.Warn(g.Listeners.pos, "spec.listeners has no effect: nothing can connect to a task from outside")
	}
	hosts := g.Egress.Allowlist.Hosts
	if len(hosts.items) > maxHosts {
		r.Add(hosts.pos, "a Gateway can list at most %d hosts", maxHosts)
		return
	}
	for _, h := range hosts.items {
		if h.Given() && !isDestination(h.String()) {
			r.Add(h.Host.Or(h.pos), "%.80q is not a host such as example.com, *.example.com or 10.0.0.0/8, with a port from 1 to 65535", h)
		}
	}
}

// addGateway adds the hosts of the Gateway that a task names, if it does, to its egress.
func (s scope) addGateway(t *task) {
	if !t.Gateway.Given() {
		return
	}
	if it := s.require(proto.KindGateway, t.Gateway.Name, t.Gateway.pos); it != nil {
		hosts := append([]text(nil), t.Egress.items...)
		for _, h := range it.gateway.Egress.Allowlist.Hosts.items {
			hosts = append(hosts, text{t.Gateway.pos, h.String()})
		}
		t.NoteKey("egress")
		t.Egress.list = list[text]{t.Egress.Or(t.Gateway.pos), hosts}
	}
}

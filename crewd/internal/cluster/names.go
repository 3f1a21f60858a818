package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// RouteAddress returns where a node talks to the others: one port above that of its URL or address.
func RouteAddress(node string) string {
	host, digits, _ := net.SplitHostPort(hostPort(node))
	port, _ := strconv.Atoi(digits)
	return net.JoinHostPort(host, strconv.Itoa(port+1))
}

func hostPort(node string) string {
	u, err := url.Parse(node)
	if err != nil || u.Host == "" {
		return node
	}
	port, _ := net.LookupPort("tcp", cmp.Or(u.Port(), u.Scheme))
	return net.JoinHostPort(u.Hostname(), strconv.Itoa(port))
}

// ClusterName is the name that NATS requires both ends of a route to share.
func (m Members) ClusterName() string { return numbered("axcrew", m.Epoch) }

// ServerName is what JetStream knows a node by. It shuns a name that it has removed, so a node that joins again gets another.
func (m Members) ServerName(node string) string {
	return numbered(RouteAddress(node), uint64(m.Removals[node]))
}

// FormerServers returns the names that deleted nodes had.
func (m Members) FormerServers() (names []string) {
	for node, times := range m.Removals {
		for i := range uint64(times) {
			names = append(names, numbered(RouteAddress(node), i))
		}
	}
	return names
}

func numbered(name string, n uint64) string {
	if n == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, n)
}

// Find returns the node, present or else deleted, that a person means by a URL, a HOST:PORT or a host.
func (m Members) Find(name string) (string, error) {
	name = strings.TrimRight(strings.TrimSpace(name), "/")
	for _, nodes := range [][]string{m.Nodes, slices.Sorted(maps.Keys(m.Removals))} {
		meant := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
			host, _, _ := net.SplitHostPort(hostPort(node))
			return !strings.EqualFold(hostPort(name), hostPort(node)) && !strings.EqualFold(strings.Trim(name, "[]"), host)
		})
		if len(meant) == 1 {
			return meant[0], nil
		}
		if len(meant) > 1 {
			return "", proto.Errorf(proto.CodeInvalid, "%q could be any of %s", name, strings.Join(meant, ", ")).WithHint("Give the node's whole URL.")
		}
	}
	return "", proto.Errorf(proto.CodeNotFound, "the gateway has no node %.200q", name).WithHint("Its nodes are: %s", strings.Join(m.Nodes, ", "))
}

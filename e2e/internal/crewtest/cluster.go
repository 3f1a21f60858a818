package crewtest

import (
	"os"
	"slices"

	"github.com/axcrew/axcrew/proto"
)

// Cluster is the nodes of one gateway. Each is a [Crew] whose commands start at that node.
type Cluster []*Crew

// Grow adds nodes to a gateway until it has n, and waits until all have its data.
func (c *Crew) Grow(n int) Cluster {
	c.t.Helper()
	nodes := Cluster{c}
	for _, code := range c.inviteNodes(n - 1) {
		nodes = append(nodes, Start(c.t, "--join", code))
	}
	nodes.Leader()
	return nodes
}

// GrowAtOnce is [Crew.Grow] with all the new nodes started together.
func (c *Crew) GrowAtOnce(n int) Cluster {
	c.t.Helper()
	nodes := Cluster{c}
	for _, code := range c.inviteNodes(n - 1) {
		nodes = append(nodes, c.LaunchNode(FreeAddress(), code))
	}
	nodes.AwaitUp()
	return nodes
}

func (c *Crew) inviteNodes(n int) (codes []string) {
	c.t.Helper()
	for range n {
		codes = append(codes, c.Axcrew("invite", "--role", "node"))
	}
	return codes
}

// LaunchNode starts a new node at an address, and does not wait for it.
func (c *Crew) LaunchNode(address, code string) *Crew {
	c.t.Helper()
	node := &Crew{Machine: NewMachine(c.t), flags: []string{"up", "--listen", address, "--join", code}}
	node.Launch()
	return node
}

// AwaitUp waits until nodes that have been launched all serve, and are up to date.
func (nodes Cluster) AwaitUp() {
	nodes[0].t.Helper()
	for _, node := range nodes {
		node.Gateway.AwaitSaid("The gateway is up")
		node.connect()
	}
	nodes.Leader()
}

// Kill ends all the nodes at once, without warning.
func (nodes Cluster) Kill() {
	for _, node := range nodes {
		node.Gateway.Signal(os.Kill)
	}
	for _, node := range nodes {
		node.Gateway.Kill()
	}
}

// Launch starts all the nodes again.
func (nodes Cluster) Launch() {
	for _, node := range nodes {
		node.Launch()
	}
}

// Leader waits until every node is up to date, and returns the one that schedules.
func (nodes Cluster) Leader() (leader *Crew) {
	first := nodes[0]
	first.t.Helper()
	Eventually(first.t, func() bool {
		status, err := first.Client.Status(first.Context())
		if err != nil || len(status.Nodes) < len(nodes) || slices.ContainsFunc(status.Nodes, func(n proto.Node) bool { return !n.Current }) {
			return false
		}
		leader = nodes[slices.IndexFunc(nodes, func(c *Crew) bool { return c.Credentials.URL == status.URL })]
		return true
	})
	return leader
}

// Without returns the other nodes.
func (nodes Cluster) Without(node *Crew) Cluster {
	return slices.DeleteFunc(slices.Clone(nodes), func(c *Crew) bool { return c == node })
}

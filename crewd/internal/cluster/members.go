// Package cluster keeps the nodes of a gateway in touch: who they are, and which one schedules.
//
// Consensus is JetStream's. The node that leads the log's replicas schedules,
// and the others pass every request on to it.
package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/axcrew/axcrew/pairing"
)

// MaxNodes is the most replicas that JetStream keeps.
const MaxNodes = 5

const (
	membersFile = "members.json"
	format      = 1
)

// Members is what a node knows of its cluster. Nodes are named by their URLs.
type Members struct {
	Format int      `json:"format"`
	Self   string   `json:"self"`
	Nodes  []string `json:"nodes"`
	// Forming is set until the cluster is known to have the gateway's data.
	Forming bool `json:"forming,omitempty"`
}

// Load reads the members in a cluster's folder. The error is [fs.ErrNotExist] for a gateway of one node.
func Load(dir string) (m Members, err error) {
	path := filepath.Join(dir, membersFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if m.Format > format {
		return m, fmt.Errorf("%s is from a newer axcrew: upgrade this one", path)
	}
	return m, nil
}

// Save writes the members to a cluster's folder.
func (m Members) Save(dir string) error {
	m.Format = format
	data, _ := json.MarshalIndent(m, "", "  ")
	return pairing.WritePrivate(filepath.Join(dir, membersFile), append(data, '\n'))
}

// RouteAddress returns where a node talks to the others: one port above that of its URL or address.
func RouteAddress(node string) string {
	if u, err := url.Parse(node); err == nil && u.Host != "" {
		port, _ := net.LookupPort("tcp", cmp.Or(u.Port(), u.Scheme))
		node = net.JoinHostPort(u.Hostname(), strconv.Itoa(port))
	}
	host, digits, _ := net.SplitHostPort(node)
	port, _ := strconv.Atoi(digits)
	return net.JoinHostPort(host, strconv.Itoa(port+1))
}

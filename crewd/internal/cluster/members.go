// Package cluster keeps the nodes of a gateway in touch: who they are, and which one schedules.
//
// Consensus is JetStream's. The node that leads the log's replicas schedules,
// and the others pass every request on to it.
package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/axcrew/axcrew/proto/privatefile"
)

const (
	// MaxNodes is the most replicas that JetStream keeps.
	MaxNodes = 5
	// MembersFile holds [Members]. Saving it is what commits a node to one store or the other.
	MembersFile = "members.json"

	// Format 1 had no epoch, removals, or lone node. It reads as epoch 0.
	format = 2
)

// Members is what a node knows of its gateway's nodes, which are named by their URLs. Methods return changed copies.
type Members struct {
	Format int    `json:"format"`
	Self   string `json:"self"`
	// Epoch rises whenever the data moves to a new store. Only nodes of one epoch replicate to each other.
	Epoch uint64   `json:"epoch,omitempty"`
	Nodes []string `json:"nodes"`
	// Removals counts how often a node has been deleted, so that news of that outranks the news that it had joined.
	Removals map[string]int `json:"removals,omitempty"`
	// Lone says that the data is in this node's own store, and in no replica. Any other of Nodes is yet to join.
	Lone bool `json:"lone,omitempty"`
	// Forming is set on a new node until the cluster is known to have the gateway's data.
	Forming bool `json:"forming,omitempty"`
	// Left says why this node is no longer one of the gateway's.
	Left string `json:"left,omitempty"`
}

// Load reads the members in a cluster's folder. The error is [fs.ErrNotExist] for a gateway that has never grown.
func Load(dir string) (Members, error) {
	path := filepath.Join(dir, MembersFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return Members{}, err
	}
	m, err := Decode(data)
	if err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Decode reads what [Members.Encode] wrote.
func Decode(data []byte) (m Members, err error) {
	if err := json.Unmarshal(data, &m); err != nil {
		return m, fmt.Errorf("the list of nodes is damaged: %w", err)
	}
	if m.Format > format {
		return m, fmt.Errorf("the list of nodes has format %d, and is from a newer axcrew: upgrade this one", m.Format)
	}
	return m, nil
}

// Encode returns the members as they are saved and sent.
func (m Members) Encode() []byte {
	m.Format = format
	data, _ := json.MarshalIndent(m, "", "  ")
	return append(data, '\n')
}

// Save writes the members to a cluster's folder.
func (m Members) Save(dir string) error {
	return privatefile.Write(filepath.Join(dir, MembersFile), m.Encode())
}

// Others returns the nodes besides this one.
func (m Members) Others() []string { return without(m.Nodes, m.Self) }

// Alone starts an epoch in which this node has the data by itself.
func (m Members) Alone() Members {
	epoch := max(m.Epoch+1, uint64(time.Now().UnixMicro()))
	return Members{Self: m.Self, Epoch: epoch, Nodes: []string{m.Self}, Removals: m.Removals, Lone: true}
}

// With adds nodes.
func (m Members) With(nodes ...string) Members {
	m.Nodes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Nodes, nodes))))
	return m
}

// Without deletes a node.
func (m Members) Without(node string) Members { return m.removed(node, m.Removals[node]+1) }

func (m Members) removed(node string, times int) Members {
	removals := map[string]int{}
	maps.Copy(removals, m.Removals)
	removals[node] = times
	m.Nodes, m.Removals = without(m.Nodes, node), removals
	return m
}

// Given returns what this node knows once it has heard what another knows.
func (m Members) Given(other Members) Members {
	switch {
	case other.Epoch < m.Epoch || m.Left != "":
	case other.Removals[m.Self] > m.Removals[m.Self]:
		m.Left = "it was taken out with `axcrew delete node`"
	case other.Epoch == m.Epoch:
		return m.merge(other)
	case !m.Forming:
		m.Left = "the gateway has gone on without it, from the data of " + other.Self
	case slices.Contains(other.Nodes, m.Self):
		return other.ForNewNode(m.Self) // the first node has begun again
	default:
		m.Left = other.Self + " has given up waiting for it to join"
	}
	return m
}

func (m Members) merge(other Members) Members {
	for node, times := range other.Removals {
		if times > m.Removals[node] {
			m = m.removed(node, times)
		}
	}
	stale := func(node string) bool { return other.Removals[node] < m.Removals[node] }
	m.Forming = m.Forming && (other.Forming || other.Lone)
	return m.With(slices.DeleteFunc(slices.Clone(other.Nodes), stale)...)
}

// ForNewNode returns the members with which a node that has no data starts.
func (m Members) ForNewNode(node string) Members {
	return Members{Self: node, Epoch: m.Epoch, Nodes: m.Nodes, Removals: m.Removals, Forming: true}.With(node)
}

func without(nodes []string, node string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(other string) bool { return other == node })
}

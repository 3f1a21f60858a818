package device

import (
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/device/outside"
	"github.com/axcrew/axcrew/agentd/internal/device/proof"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
	"github.com/axcrew/axcrew/proto"
)

// currentOffer says what the device can do now. It names secrets, and never holds their values.
func (d *daemon) currentOffer() proto.Offer {
	proved := d.proof.Load()
	offer := proto.Offer{
		Slots: d.slots, Sandbox: string(proved.Level()), Unsandboxed: d.Config.Crew.AllowUnsandboxed,
		Network: proved.Level() != local.None && proved.Holds(proof.Proxies), NoCommits: !proved.Holds(proof.Commits),
		Capacity: proto.Capacity{MilliCPU: int64(runtime.NumCPU()) * 1000}, Models: d.Config.Models(),
		Providers: d.Config.InUse(), Substrate: d.Cluster != nil, Images: proved.Level() == local.Namespaces && len(d.Registries) > 0,
		Subagents: proto.Subagents{Depth: new(d.Config.Subagents.MaxDepth()), Concurrency: d.Config.Subagents.Concurrency.Limit()},
	}
	for _, model := range offer.Models {
		if _, name, _ := strings.Cut(model, "/"); !slices.Contains(offer.Models, name) {
			offer.Models = append(offer.Models, name)
		}
	}
	offer.Skills, offer.MCPServers = d.skills(), harness.CrewServers(d.Config)
	d.offerAgents(&offer)
	for _, resource := range d.backend.Limitable() {
		offer.Limits = append(offer.Limits, proto.Limit(resource))
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		offer.Capacity.Memory = int64(memory.Total)
	}
	if d.disk.full.Load() {
		offer.Paused = "its disk is nearly full"
	}
	secrets, err := d.Secrets.List()
	if err != nil {
		offer.Paused = "its secrets cannot be read (ax secret list says why)"
	}
	for _, s := range secrets {
		offer.Secrets = append(offer.Secrets, s.String())
		if s.CI {
			offer.CISecrets = append(offer.CISecrets, s.String())
		}
	}
	return offer
}

func (d *daemon) offerAgents(offer *proto.Offer) {
	roster, err := outside.Roster(d.Config)
	if err != nil {
		offer.Paused = "its list of agents cannot be read (ax crew agents says why)"
	}
	for _, m := range roster {
		if !m.Enabled {
			continue
		}
		offer.Agents = append(offer.Agents, m.Name)
		if m.CI {
			offer.CIAgents = append(offer.CIAgents, m.Name)
		}
		if m.Relayed {
			offer.MeteredAgents = append(offer.MeteredAgents, m.Name)
		}
	}
}

// skills names the first of the owner's skills. The list is only shown to people.
func (d *daemon) skills() (names []string) {
	const most = 500
	for _, s := range harness.UserSkills(d.Config) {
		names = append(names, s.Name)
	}
	return names[:min(len(names), most)]
}

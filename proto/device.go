package proto

import "time"

// DeviceStatus is where a device stands.
type DeviceStatus string

// The states of a device. A draining one finishes its tasks and takes no more.
// An outdated one is too old for the link, and is as good as unreachable until it is upgraded.
const (
	DeviceOnline      DeviceStatus = "online"
	DeviceUnreachable DeviceStatus = "unreachable"
	DeviceOutdated    DeviceStatus = "outdated"
	DeviceDraining    DeviceStatus = "draining"
	DeviceRevoked     DeviceStatus = "revoked"
)

// Device is a paired machine.
type Device struct {
	ID     DeviceID     `json:"id"`
	Name   string       `json:"name"`
	Status DeviceStatus `json:"status"`
	Labels Labels       `json:"labels"`
	// Draining is set even while Status says something more pressing.
	Draining bool `json:"draining,omitempty"`
	// Invitation is the one that it paired with.
	Invitation InvitationID `json:"invitation_id,omitempty"`
	Offer
	// Lacks names the fields of a task that its release does not know. It gets no task that sets one.
	Lacks []Feature `json:"lacks,omitempty"`
	// Running is how many attempts it holds, apart from suspended ones.
	Running  int       `json:"running"`
	PairedAt time.Time `json:"paired_at"`
	LastSeen time.Time `json:"last_seen,omitzero"`
}

// Offer is what a device says that it can do.
type Offer struct {
	Slots int `json:"slots"`
	// Sandbox is the confinement that the device really has, or [SandboxNone].
	Sandbox string `json:"sandbox"`
	// Unsandboxed is whether its owner lets tasks ask for no sandbox.
	Unsandboxed bool `json:"unsandboxed,omitempty"`
	// Network is whether its sandbox can give a task a way out.
	Network bool `json:"network,omitempty"`
	// NoCommits is whether git has failed in its best sandbox.
	NoCommits bool     `json:"no_commits,omitempty"`
	Capacity  Capacity `json:"capacity,omitzero"`
	// Limits names those that it can enforce.
	Limits []Limit `json:"limits,omitempty"`
	// Models has the names by which a task can ask for each model, the default first.
	Models []string `json:"models,omitempty"`
	// Skills and MCPServers name those of the device's own that an agent's task can use.
	Skills     []string `json:"skills,omitempty"`
	MCPServers []string `json:"mcp_servers,omitempty"`
	// Agents names its outside agents. Only CIAgents serve runs that a ci token submitted.
	Agents   []string `json:"agents,omitempty"`
	CIAgents []string `json:"ci_agents,omitempty"`
	// MeteredAgents are those of them that it can hold to a task's budget.
	MeteredAgents []string `json:"metered_agents,omitempty"`
	// Providers are those that a Model can name.
	Providers []string `json:"providers,omitempty"`
	// Images is whether its own sandbox can run an image.
	Images bool `json:"images,omitempty"`
	// Substrate is whether it has a cluster to run one on.
	Substrate bool `json:"substrate,omitempty"`
	// Secrets and CISecrets are "name/key". Only the latter serve runs that a ci token submitted.
	Secrets   []string `json:"secrets,omitempty"`
	CISecrets []string `json:"ci_secrets,omitempty"`
	// Subagents are its owner's limits.
	Subagents Subagents `json:"subagents,omitzero"`
	// Paused says why the device takes no work for now, such as a full disk.
	Paused string `json:"paused,omitempty"`
}

// Limit is a kind of resource limit.
type Limit string

// The limits that a task can set.
const (
	LimitCPU       Limit = "cpu"
	LimitMemory    Limit = "memory"
	LimitProcesses Limit = "processes"
)

package wire

// Control is the service that manages actors. These messages follow
// api/ateapi/v1/ateapi.proto of agent-substrate/substrate at ControlRevision.
const (
	Control         = "substrate.ateapi.v1.Control"
	ControlRevision = "019783c9a11b"
)

// The states of an actor that a device tells apart.
const (
	ActorRunning   = 2
	ActorSuspended = 4
	ActorCrashed   = 5
)

const (
	// FidelityVolumes keeps files in a snapshot, and no processes.
	FidelityVolumes = 1
	// GoldenDisabled builds no snapshot for new actors to start from.
	GoldenDisabled = 2
	// Synchronous has a suspension wait until its snapshot is stored.
	Synchronous = 1
)

// Empty has no fields.
type Empty struct{}

// One is each message that has a single field.
type One[T any] struct {
	Of T `pb:"1"`
}

// Ref names a resource. It is also the start of a resource's metadata.
type Ref struct {
	Atespace string `pb:"1"`
	Name     string `pb:"2"`
}

// Named is an atespace, or any resource of which only the name is wanted.
type Named struct {
	Metadata Ref `pb:"1"`
}

// Actor is a sandbox.
type Actor struct {
	Metadata Ref         `pb:"1"`
	Template Ref         `pb:"2"`
	Status   ActorStatus `pb:"5"`
}

// ActorStatus is set by the server.
type ActorStatus struct {
	State int         `pb:"1"`
	Crash One[string] `pb:"4"`
}

// SuspendRequest is SuspendActor's.
type SuspendRequest struct {
	Actor      Ref      `pb:"1"`
	Durability One[int] `pb:"2"`
}

// ListRequest is that of ListActors and of ListActorTemplates.
type ListRequest struct {
	Atespace string      `pb:"1"`
	Options  ListOptions `pb:"2"`
}

// ListOptions selects a page.
type ListOptions struct {
	PageToken string `pb:"2"`
}

// ListReply answers a [ListRequest].
type ListReply struct {
	Items         []Named `pb:"1"`
	NextPageToken string  `pb:"2"`
}

// Template says what an actor runs.
type Template struct {
	Metadata       Ref            `pb:"1"`
	WorkerSelector Selector       `pb:"2"`
	Containers     []Container    `pb:"3"`
	Volumes        []Volume       `pb:"4"`
	Snapshots      SnapshotConfig `pb:"5"`
	Limits         One[Resources] `pb:"6"`
}

// Selector chooses worker pools.
type Selector struct {
	MatchLabels []Pair `pb:"1"`
}

// Pair is an entry of a map.
type Pair struct {
	Key   string `pb:"1"`
	Value string `pb:"2"`
}

// Container is a part of a [Template].
type Container struct {
	Name        string        `pb:"1"`
	Image       string        `pb:"2"`
	Command     []string      `pb:"3"`
	WakeupProbe Probe         `pb:"6"`
	Mounts      []VolumeMount `pb:"7"`
}

// Probe is what ResumeActor waits for.
type Probe struct {
	HTTPGet        HTTPGet `pb:"1"`
	TimeoutSeconds int     `pb:"2"`
}

// HTTPGet is a [Probe]'s request.
type HTTPGet struct {
	Path string `pb:"1"`
	Port int    `pb:"2"`
}

// Volume is either a folder that outlives a suspension, or an image.
type Volume struct {
	Name       string      `pb:"1"`
	DurableDir *Empty      `pb:"2"`
	Image      One[string] `pb:"5"`
}

// VolumeMount shows a [Volume] in a container.
type VolumeMount struct {
	Name string `pb:"1"`
	Path string `pb:"2"`
}

// SnapshotConfig says what a suspension keeps.
type SnapshotConfig struct {
	Fidelity   int      `pb:"2"`
	GoldenMode One[int] `pb:"3"`
}

// Resources is an actor's size.
type Resources struct {
	MilliCPU    int64 `pb:"1"`
	MemoryBytes int64 `pb:"2"`
}

// PolicyRequest is CreateActorEgressPolicy's.
type PolicyRequest struct {
	Actor  Ref          `pb:"1"`
	Policy EgressPolicy `pb:"2"`
}

// EgressPolicy denies what no rule allows.
type EgressPolicy struct {
	Metadata Ref          `pb:"1"`
	Rules    []EgressRule `pb:"2"`
}

// EgressRule has one of its fields set.
type EgressRule struct {
	HTTP           *Destinations `pb:"1"`
	TLSPassthrough *Destinations `pb:"3"`
}

// Destinations are names, each on the same ports.
type Destinations struct {
	Hostnames []string `pb:"1"`
	Ports     Ports    `pb:"2"`
}

// Ports has one of its fields set.
type Ports struct {
	All     *Empty `pb:"1"`
	Numbers []int  `pb:"2"`
}

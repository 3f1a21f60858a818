// Package wire is as much of Agent Substrate's gRPC API as a device uses. `task generate` makes its stubs.
//
// The .proto files have Substrate's services, methods and field numbers. The
// names of messages and fields, which are not sent, are this package's own.
package wire

// The revisions of agent-substrate/substrate and agent-substrate/env that the .proto files follow.
const (
	ControlRevision = "019783c9a11b"
	GuestRevision   = "4468a200b170"
)

// ActorHeader tells the router which actor a call is for, as ATESPACE/NAME.
const ActorHeader = "ate-target-actor"

// Package proto holds what crosses a wire: identifiers, workflows, the bodies
// of the HTTP API, and the messages between a device and its gateway.
package proto

// Version is the revision of the protocol between a device and its gateway.
// Both sides must speak the same one. A new field of a task is a [Feature], and needs no new revision.
const Version = 3

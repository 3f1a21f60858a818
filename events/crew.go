package events

import "github.com/axcrew/axcrew/proto"

// DevicePaired says that a device has joined the crew.
type DevicePaired struct {
	Name      string `json:"name"`
	PublicKey string `json:"public_key"`
	// Labels are fixed: they come from the invitation and from pairing.
	Labels     proto.Labels       `json:"labels"`
	Invitation proto.InvitationID `json:"invitation_id,omitempty"`
}

// DeviceDescribed records what a device last said of itself.
type DeviceDescribed struct {
	Journal string       `json:"journal"`
	Labels  proto.Labels `json:"labels"`
	Offer   proto.Offer  `json:"offer"`
}

// DeviceOnline says that a device has connected, or spoken after a silence.
type DeviceOnline struct {
	Name string `json:"name"`
}

// DeviceUnreachable says that a device has left, or missed its heartbeats.
type DeviceUnreachable struct {
	Name string `json:"name"`
}

// DeviceOutdated says that a device was turned away because its release is too old for the link.
type DeviceOutdated struct {
	Name string `json:"name"`
}

// DeviceDraining says that a device will be given no more work.
type DeviceDraining struct {
	By proto.Actor `json:"by"`
}

// DeviceUndrained says that a drained device takes work again.
type DeviceUndrained struct {
	By proto.Actor `json:"by"`
}

// DeviceRevoked says that a device's key is no longer accepted.
type DeviceRevoked struct {
	By proto.Actor `json:"by"`
}

// TokenCreated records a token, without its secret.
type TokenCreated struct{ proto.Token }

// TokenRevoked records that a token is no longer accepted.
type TokenRevoked struct {
	ID proto.TokenID `json:"id"`
	By proto.Actor   `json:"by"`
}

// InvitationCreated records an invitation and the hash of its secret.
type InvitationCreated struct {
	proto.Invitation
	Hash string `json:"hash"`
	// By is the token that made it. Revoking that withdraws it.
	By proto.TokenID `json:"by,omitempty"`
}

// InvitationClosed records that an invitation was used or withdrawn.
type InvitationClosed struct {
	ID proto.InvitationID `json:"id"`
}

func (DevicePaired) Kind() Kind      { return "device.paired" }
func (DeviceDescribed) Kind() Kind   { return "private.device_described" }
func (DeviceOnline) Kind() Kind      { return "device.online" }
func (DeviceUnreachable) Kind() Kind { return "device.unreachable" }
func (DeviceOutdated) Kind() Kind    { return "device.outdated" }
func (DeviceDraining) Kind() Kind    { return "device.draining" }
func (DeviceUndrained) Kind() Kind   { return "device.undrained" }
func (DeviceRevoked) Kind() Kind     { return "device.revoked" }
func (TokenCreated) Kind() Kind      { return "private.token_created" }
func (TokenRevoked) Kind() Kind      { return "private.token_revoked" }
func (InvitationCreated) Kind() Kind { return "private.invitation_created" }
func (InvitationClosed) Kind() Kind  { return "private.invitation_closed" }

package proto

import "time"

// Role is what a token, or an invitation, entitles its holder to.
type Role string

// The roles. RoleDevice and RoleNode are for invitations only.
const (
	RoleAdmin    Role = "admin"    // everything
	RoleOperator Role = "operator" // run, cancel, approve
	RoleApprover Role = "approver" // read, approve
	RoleCI       Role = "ci"       // run, read, cancel its own
	RoleViewer   Role = "viewer"   // read
	RoleDevice   Role = "device"
	RoleNode     Role = "node"
)

// Actor is who did something.
type Actor struct {
	Token TokenID `json:"token_id"`
	Name  string  `json:"name"`
	Role  Role    `json:"role"`
}

// TokenRequest is the body of POST /api/tokens.
type TokenRequest struct {
	Role Role `json:"role" enum:"admin,operator,approver,ci,viewer"`
	// Name says whose token it is. The default is its role.
	Name string `json:"name,omitempty" maxLength:"128"`
	// TTL defaults to 90 days.
	TTL Duration `json:"ttl,omitempty"`
}

// Token describes a token.
type Token struct {
	ID        TokenID   `json:"id"`
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	// ExpiresAt is absent if it never does.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Revoked   bool      `json:"revoked,omitempty"`
	// Owner is set on the gateway's own token, which commands on its machine use. It cannot be revoked.
	Owner bool `json:"owner,omitempty"`
	// Parent is set on a browser's token: the one whose link signed it in. Revoking that revokes this.
	Parent TokenID `json:"parent,omitempty"`
	// Invitation is the one that it was traded for, if any, and Inviter the name of that one's maker.
	Invitation InvitationID `json:"invitation_id,omitempty"`
	Inviter    string       `json:"inviter,omitempty"`
}

// Works reports whether the token is accepted at the given time.
func (t Token) Works(at time.Time) bool {
	return !t.Revoked && (t.ExpiresAt.IsZero() || at.Before(t.ExpiresAt))
}

// Actor returns the identity that the token's holder acts under.
func (t Token) Actor() Actor { return Actor{Token: t.ID, Name: t.Name, Role: t.Role} }

// IssuedToken is a new token. Its secret is shown this once.
type IssuedToken struct {
	Token
	Secret string `json:"secret"`
}

// InvitationRequest is the body of POST /api/invitations.
type InvitationRequest struct {
	// Role defaults to device.
	Role Role `json:"role,omitempty" enum:"device,node,admin,operator,approver,ci,viewer"`
	// Labels are given to the device, which cannot change them.
	Labels Labels `json:"labels,omitempty"`
	// TTL defaults to 10 minutes.
	TTL Duration `json:"ttl,omitempty"`
}

// Invitation describes an invitation that can still be redeemed.
type Invitation struct {
	ID        InvitationID `json:"id"`
	Role      Role         `json:"role"`
	Labels    Labels       `json:"labels,omitempty"`
	Inviter   string       `json:"inviter,omitempty"`
	ExpiresAt time.Time    `json:"expires_at"`
}

// IssuedInvitation is a new invitation. Its code is shown this once.
type IssuedInvitation struct {
	Invitation
	Code string `json:"code"`
	// URL is the address in the code.
	URL string `json:"url"`
}

// Link returns the page at which a person redeems the invitation.
func (i IssuedInvitation) Link() string { return i.URL + "/#/join/" + i.Code }

// Redemption is the body of POST /api/pairing/redeem, which needs no token.
type Redemption struct {
	Secret string `json:"secret" maxLength:"128"`
	// Name is the device's or the person's.
	Name string `json:"name" minLength:"1" maxLength:"128"`
	// AnyName lets the gateway add a number to a name that is taken.
	AnyName bool `json:"any_name,omitempty"`
	// PublicKey is set by a device and not by a person. An invitation for the
	// other of the two is refused and stays unused.
	PublicKey string `json:"public_key,omitempty" maxLength:"128"`
	Labels    Labels `json:"labels,omitempty"`
	// NodeURL is set by a node of the gateway, and by nobody else.
	NodeURL string `json:"node_url,omitempty" maxLength:"512"`
}

// NodeAdmission is what a new node needs.
type NodeAdmission struct {
	// Keys holds the files that all nodes share, by name.
	Keys map[string][]byte `json:"keys"`
}

// Admission is the answer to a [Redemption]. It has a device, a node or a token.
type Admission struct {
	Device *Device `json:"device,omitempty"`
	// Nodes is the response's header of that name.
	Nodes string         `json:"-"`
	Node  *NodeAdmission `json:"node,omitempty"`
	Token *IssuedToken   `json:"token,omitempty"`
}

package proto

import "time"

// SignInLink signs one browser in, once, as the holder of the token that asked for it.
type SignInLink struct {
	// Gateway is the address that others use. Path works after any address of the gateway.
	Gateway   string    `json:"gateway"`
	Path      string    `json:"path"`
	ExpiresAt time.Time `json:"expires_at"`
}

// URL returns the whole link.
func (l SignInLink) URL() string { return l.Gateway + l.Path }

// SignIn is the body of POST /api/session. It has a ticket, or a code and a name.
type SignIn struct {
	// Ticket is the last segment of a [SignInLink].
	Ticket string `json:"ticket,omitempty" maxLength:"256"`
	// Code is an invitation for a person.
	Code string `json:"code,omitempty" maxLength:"4096"`
	Name string `json:"name,omitempty" maxLength:"128"`
}

// SignedIn is the answer to a [SignIn], which also sets a cookie.
type SignedIn struct {
	// Proof, if set, must go with the cookie, as the Crew-Proof header or the proof parameter.
	Proof string `json:"proof,omitempty"`
}

// PushSubscription is where a browser takes Web Push messages, as its PushManager gives it.
type PushSubscription struct {
	Endpoint string `json:"endpoint" maxLength:"2048"`
	// PublicKey and Auth are the browser's p256dh and auth, in unpadded base64url.
	PublicKey string `json:"public_key" maxLength:"128"`
	Auth      string `json:"auth" maxLength:"64"`
}

// PushStatus is the body of GET /api/push.
type PushStatus struct {
	// Key is the gateway's VAPID public key, in unpadded base64url.
	Key string `json:"key"`
	// Endpoint is that of the caller's subscription, if it has one.
	Endpoint string `json:"endpoint,omitempty"`
}

// PushMessage tells a browser that an approval is waiting.
type PushMessage struct {
	RequestID RequestID `json:"request_id"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
}

// Validation is the verdict on a workflow file. Without problems, it describes the workflow.
type Validation struct {
	Problems []Problem `json:"problems"`
	Workflow string    `json:"workflow,omitempty"`
	Tasks    int       `json:"tasks,omitempty"`
	Params   []Param   `json:"params,omitempty"`
	// NoSubmodules and NoLFS are those of its only [Repo]. A submitter need not send what they leave out.
	NoSubmodules bool `json:"no_submodules,omitempty"`
	NoLFS        bool `json:"no_lfs,omitempty"`
}

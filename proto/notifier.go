package proto

// NotifierFormat is the shape of a notifier's requests.
type NotifierFormat string

// The formats.
const (
	FormatWebhook NotifierFormat = "webhook" // Standard Webhooks
	FormatSlack   NotifierFormat = "slack"
	FormatNtfy    NotifierFormat = "ntfy"
)

// NotifierSpec is the body of PUT /api/notifiers/{name}.
type NotifierSpec struct {
	Format NotifierFormat `json:"format" enum:"webhook,slack,ntfy"`
	URL    string         `json:"url" maxLength:"4096"`
	// Secret is a webhook's signing key, as whsec_BASE64, or an access token for ntfy.
	Secret string `json:"secret,omitempty" maxLength:"1024"`
	// On has the kinds of event to tell of. The default is all four.
	On []string `json:"on,omitempty" enum:"permission.requested,run.completed,run.failed,run.cancelled" maxItems:"4"`
}

// Notifier is somewhere that is told of approvals and finished runs. Its URL and secret are never shown.
type Notifier struct {
	Name   string         `json:"name"`
	Format NotifierFormat `json:"format"`
	On     []string       `json:"on"`
	// Seq is the last event that it is done with.
	Seq uint64 `json:"seq"`
	// Error says why the latest try failed, if it did.
	Error string `json:"error,omitempty"`
}

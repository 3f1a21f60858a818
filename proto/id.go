package proto

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/proto/lazy"
)

type (
	// RunID names a run, such as "run_k3v7q2m5xw4a".
	RunID string
	// DeviceID names a device for as long as it keeps its key.
	DeviceID string
	// RequestID names an approval.
	RequestID string
	// TokenID names a token without revealing it.
	TokenID string
	// InvitationID names an invitation without revealing its secret.
	InvitationID string
)

// idLength is in base32 digits, so an ID holds 60 bits.
const idLength = 12

// NewRunID returns a random ID.
func NewRunID() RunID { return RunID(newID("run", rand.Text())) }

var runIDPattern = lazy.Regexp(`^run_[a-z2-7]{12}$`)

// Valid reports whether id has the form of a run's ID, and so is safe in a subject or a file name.
func (id RunID) Valid() bool { return runIDPattern().MatchString(string(id)) }

// Page returns the run's address in the dashboard of the gateway at a URL.
func (id RunID) Page(gateway string) string { return gateway + "/#/runs/" + string(id) }

// NewDeviceID returns a random ID.
func NewDeviceID() DeviceID { return DeviceID(newID("dev", rand.Text())) }

// NewTokenID returns a random ID.
func NewTokenID() TokenID { return TokenID(newID("tok", rand.Text())) }

// NewInvitationID returns a random ID.
func NewInvitationID() InvitationID { return InvitationID(newID("inv", rand.Text())) }

func newID(prefix, digits string) string {
	return prefix + "_" + strings.ToLower(digits[:idLength])
}

// AttemptID names one try at a task. Numbers start at 1 and are never reused within a run.
type AttemptID struct {
	Run    RunID  `json:"run"`
	Task   string `json:"task"`
	Number int    `json:"number"`
}

func (a AttemptID) String() string {
	return string(a.Run) + "/" + a.Task + "/" + strconv.Itoa(a.Number)
}

// RequestID derives the ID of the approval that the attempt knows by key.
// Asking again after a restart therefore finds the same approval.
func (a AttemptID) RequestID(key string) RequestID {
	sum := sha256.Sum256([]byte(a.String() + "\x00" + key))
	return RequestID(newID("req", base32.StdEncoding.EncodeToString(sum[:])))
}

package proto

import (
	"encoding/json"
	"slices"
	"time"
)

// LinkPath is the WebSocket through which a device speaks NATS. It may publish
// only under [Up] and subscribe only under [Down].
const LinkPath = "/api/link"

// Up is the prefix of the subjects on which a device sends.
func Up(id DeviceID) string { return "up." + string(id) }

// Down is the prefix of the subjects on which a device receives.
func Down(id DeviceID) string { return "down." + string(id) }

// SyncSubject carries a device's [Sync] requests.
func SyncSubject(id DeviceID) string { return Up(id) + ".sync" }

// WakeSubject carries empty messages that ask a device to sync now.
func WakeSubject(id DeviceID) string { return Down(id) + ".wake" }

const (
	// Heartbeat is the longest that a connected device goes without a [Sync].
	Heartbeat = 3 * time.Second
	// MaxLinkMessage bounds a [Sync] and its reply, in bytes.
	MaxLinkMessage = 8 << 20
	// MaxTaskBytes bounds a task's text once its expressions are filled in, so that it fits a reply.
	MaxTaskBytes = 1 << 20
	// MaxReportBytes bounds [Report.Size], so that any report fits a request.
	MaxReportBytes = 1 << 20
)

// Serial orders what one device sends. It rises across restarts of the device.
type Serial uint64

// Sync is a device's only request: its reports, and its claim for more work. See [AppendSync].
type Sync struct {
	// Serial lets the gateway ignore a request that a later one has overtaken.
	Serial Serial `json:"serial"`
	// Daemon is random, and new at each start. It tells a device from a copy of it.
	Daemon string `json:"daemon"`
	// Hello is sent first, after any request that went unanswered, and when the offer changes.
	Hello *Hello `json:"hello,omitempty"`
	// Reports are in order. They are sent again until a reply arrives.
	Reports []Report `json:"reports,omitempty"`
	// Free is how many attempts the device can start now.
	Free int `json:"free,omitempty"`
	// Leaving says that the device is shutting down.
	Leaving bool `json:"leaving,omitempty"`
}

// Hello brings the gateway and a device into agreement.
type Hello struct {
	Version int `json:"version"`
	// Features are those of the device's release.
	Features []Feature `json:"features"`
	// Journal identifies the device's record of what it has started. If it
	// changes, Holding says nothing about earlier attempts.
	Journal string `json:"journal"`
	// Holding lists the attempts that the device has taken and whose results
	// have not been acknowledged. Any other that is bound to it never arrived.
	Holding []AttemptID `json:"holding,omitempty"`
	Labels  Labels      `json:"labels"`
	Offer   Offer       `json:"offer"`
}

// Report is news of an attempt. Exactly one of the fields after Attempt is set.
type Report struct {
	// Serial lets the gateway ignore a report that it already has.
	Serial  Serial    `json:"serial"`
	Attempt AttemptID `json:"attempt"`

	Output []byte `json:"output,omitempty"`
	// Update is an ACP session update.
	Update json.RawMessage `json:"update,omitempty"`
	// Usage is the attempt's total so far.
	Usage   *Spent   `json:"usage,omitempty"`
	Request *Request `json:"request,omitempty"`
	// Base proposes the commit that the run starts from.
	Base       *RepoCommit `json:"pin,omitempty"`
	Change     *Change     `json:"change,omitempty"`
	Finish     *Finish     `json:"finish,omitempty"`
	Push       *Push       `json:"push,omitempty"`
	Delegation *Delegation `json:"delegation,omitempty"`
	// Refused is a host that the task was kept from.
	Refused string  `json:"refused,omitempty"`
	Stage   Stage   `json:"stage,omitempty"`
	Result  *Result `json:"result,omitempty"`
}

// Finish says that an attempt's command or agent has ended, and that only its work is left to hand on.
// From then on it cannot be steered.
type Finish struct {
	// Read, if set, is how many steering messages the agent has read. If there
	// are more, it has not finished. An [Order] tells it which is the case.
	Read *int `json:"read,omitempty"`
}

// Stage is a point that an attempt has reached.
type Stage string

// The stages.
const (
	StagePrepared  Stage = "prepared"
	StageSuspended Stage = "suspended"
	StageResumed   Stage = "resumed"
)

// Size returns about how many bytes the report has.
func (r *Report) Size() int {
	size := 64 + len(r.Attempt.Task) + len(r.Output) + len(r.Update) + len(r.Refused)
	if r.Request != nil {
		size += r.Request.Ask.Size()
	}
	if r.Change != nil {
		size += len(r.Change.Diff)
	}
	if r.Change != nil && r.Change.Review != nil {
		size += r.Change.Review.Size()
	}
	if r.Push != nil {
		size += len(r.Push.Repo) + len(r.Push.Branch) + len(r.Push.Page)
	}
	if r.Delegation != nil {
		for _, job := range r.Delegation.Jobs {
			size += 64 + len(job.Prompt)
		}
	}
	if r.Result != nil {
		size += len(r.Result.Reason) + len(r.Result.Tail)
		for key, value := range r.Result.Outputs {
			size += len(key) + len(value) + 1
		}
	}
	return size
}

// Request asks a person something on behalf of an attempt.
type Request struct {
	// Key is unique within the attempt. See [AttemptID.RequestID].
	Key string `json:"key"`
	Ask Ask    `json:"ask"`
}

// SyncReply acknowledges all of a [Sync]'s reports, unless it has an error or needs a hello.
type SyncReply struct {
	Error       *Error       `json:"error,omitempty"`
	NeedHello   bool         `json:"need_hello,omitempty"`
	Assignments []Assignment `json:"assignments,omitempty"`
	Orders      []Order      `json:"orders,omitempty"`
	// Nodes lists the addresses of a gateway that has several, with commas between.
	Nodes string `json:"nodes,omitempty"`
}

// Assignment is an attempt for a device to start.
type Assignment struct {
	Attempt AttemptID `json:"attempt"`
	// Task has its expressions filled in.
	Task      TaskSpec `json:"task"`
	Atespace  string   `json:"atespace,omitempty"`
	Submitter Actor    `json:"submitter"`
	// Subagents can only lower the device's own limits.
	Subagents Subagents `json:"subagents,omitzero"`
	// Handover is absent if the task has no repositories or artifacts.
	Handover *Handover `json:"handover,omitempty"`
	// Images has the digests that the run has settled on for the task's images. See [ImagePin].
	Images   map[string]string `json:"images,omitempty"`
	Messages Messages          `json:"messages,omitzero"`
	// Continuation is set if the task has [TaskSpec.Continues].
	Continuation *Continuation `json:"continuation,omitempty"`
	// Opened has, by repository, the page of the pull request that an earlier attempt has opened for the task's branch.
	Opened map[string]string `json:"opened,omitempty"`
}

// Size returns about how many bytes of text the assignment has.
func (a *Assignment) Size() int {
	size := 64 + a.Task.Size()
	if h := a.Handover; h != nil {
		size += 64 * (len(h.Inputs) + 4*len(h.Branches) + 8*len(h.Repos))
		for _, ids := range h.Heads {
			size += 64 * len(ids)
		}
	}
	return size
}

// Order is what the gateway has to say about an attempt. After any doubt it
// says all of it again, so one that is lost or repeated does no harm.
type Order struct {
	Attempt AttemptID `json:"attempt"`
	// Stop, if set, is why the attempt must end.
	Stop Cause `json:"stop,omitempty"`
	// Suspend says that the attempt must be set aside, until an order without it.
	Suspend bool `json:"suspend,omitempty"`
	// Finished says that the gateway has accepted the attempt's [Finish].
	Finished bool `json:"finished,omitempty"`
	// Announced is the attempt's latest [Push] that the gateway has on record.
	Announced RepoCommit `json:"announced,omitzero"`
	// Bases is as in [Handover].
	Bases map[string]CommitID `json:"bases,omitempty"`
	// Resolutions, Gathered and Steering, which is what the agent has been told, are oldest first. They can
	// be long, so each entry is sent once: Skipped counts those that earlier orders had.
	Resolutions []Resolution `json:"resolutions,omitempty"`
	Steering    []string     `json:"steering,omitempty"`
	Gathered    []Gathered   `json:"gathered,omitempty"`
	Skipped     Told         `json:"skipped,omitzero"`
}

// Told counts entries of an [Order]'s lists.
type Told struct {
	Resolutions int `json:"resolutions,omitempty"`
	Steering    int `json:"steering,omitempty"`
	Gathered    int `json:"gathered,omitempty"`
}

// After returns the order with the entries that it skipped put back, from all that came before it.
func (o Order) After(before Order) Order {
	o.Resolutions = slices.Concat(before.Resolutions[:min(o.Skipped.Resolutions, len(before.Resolutions))], o.Resolutions)
	o.Steering = slices.Concat(before.Steering[:min(o.Skipped.Steering, len(before.Steering))], o.Steering)
	o.Gathered = slices.Concat(before.Gathered[:min(o.Skipped.Gathered, len(before.Gathered))], o.Gathered)
	o.Skipped = Told{}
	return o
}

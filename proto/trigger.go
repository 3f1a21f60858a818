package proto

import "time"

// Occasion is a sort of event on a forge.
type Occasion string

// The occasions.
const (
	OnPush        Occasion = "push"
	OnPullRequest Occasion = "pull_request"
	OnComment     Occasion = "comment"
	OnLabel       Occasion = "label"
)

// HooksPath is where forges post to. A Trigger's name follows it.
const HooksPath = "/hooks/"

// TriggerSpec is a Trigger that has been checked, with its defaults filled in.
type TriggerSpec struct {
	Project
	On []Occasion `json:"on"`
	// Branches holds globs for the branch that is pushed to, or that a pull request asks to change. None is all.
	Branches []string `json:"branches,omitempty"`
	Command  string   `json:"command,omitempty"`
	Label    string   `json:"label,omitempty"`
	Workflow string   `json:"workflow"`
	// Params has a template for each, which can read the event.
	Params map[string]string `json:"params,omitempty"`
	// Poll is zero if the forge posts webhooks.
	Poll Duration `json:"poll,omitempty"`
}

// EventFields names what a Trigger's params can read of an event, and says of each whether anyone can choose its text.
func EventFields() map[string]bool {
	return map[string]bool{
		"kind": false, "sha": false, "ref": false, "base": false, "number": false, "url": false,
		"title": true, "body": true, "description": true, "author": true,
	}
}

// Delivery is an event that a Trigger has learnt of, and what came of it.
type Delivery struct {
	At   time.Time `json:"at"`
	Kind Occasion  `json:"kind"`
	// Subject is a branch, or the number of an issue or a pull request.
	Subject string `json:"subject"`
	Author  string `json:"author,omitempty"`
	URL     string `json:"url,omitempty"`
	// Run is the one that it started, or with Reply, that it spoke to. If there is none, Reason says why.
	Run    RunID  `json:"run_id,omitempty"`
	Reply  bool   `json:"reply,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Status is the run's. Only a Trigger's status has it, and only while the run is kept.
	Status RunStatus `json:"status,omitempty"`
}

// Triggered is the event that a Trigger started a run for.
type Triggered struct {
	Trigger string   `json:"trigger"`
	Kind    Occasion `json:"kind"`
	// Project is the URL of its [Project].
	Project string `json:"project"`
	// Commit is the one that the run's state is posted on, if any.
	Commit CommitID `json:"commit,omitempty"`
	Number int      `json:"number,omitempty"`
	IsPull bool     `json:"is_pull,omitempty"`
}

// TriggerLogin is the body of PUT /api/triggers/{name}/token.
type TriggerLogin struct {
	// Token is the forge's, or with App, a private key in PEM.
	Token string `json:"token" minLength:"1" maxLength:"16384"`
	// App is the ID of a GitHub App.
	App string `json:"app,omitempty" maxLength:"100"`
}

// Webhook is what a forge is to be told, so that it posts to a Trigger.
type Webhook struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
	// Account is who the Trigger writes as.
	Account string `json:"account"`
}

package proto

import (
	"slices"
	"time"

	"github.com/axcrew/axcrew/proto/lazy"
)

// Setup installs what a task needs before it starts. A device runs it once, and keeps what it leaves for later tasks.
type Setup struct {
	Run string `json:"run"`
	// Key holds globs of the files on which the result depends.
	Key []string `json:"key,omitempty"`
	// Egress and Env are its own: it has none of the task's, nor the task any of these.
	Egress []string `json:"egress,omitempty"`
	Env    []EnvVar `json:"env,omitempty"`
}

// SecretsOf lists the secrets that some variables hold.
func SecretsOf(env []EnvVar) (refs []SecretRef) {
	for _, v := range env {
		if v.Secret != nil {
			refs = append(refs, *v.Secret)
		}
	}
	return refs
}

// NeedsNetwork reports whether the task or its setup may reach any host.
func (t *TaskSpec) NeedsNetwork() bool {
	return len(t.Egress) > 0 || t.Setup != nil && len(t.Setup.Egress) > 0
}

// DefaultServiceTimeout is how long a service has to become ready, unless it says.
const DefaultServiceTimeout = time.Minute

// MaxServices bounds those of one task.
const MaxServices = 16

// Service is a server that shares a task's loopback, starts before it and ends with it.
type Service struct {
	Name string `json:"name"`
	// Run is a script. With an Image, it takes the place of that image's own command.
	Run   string   `json:"run,omitempty"`
	Image string   `json:"image,omitempty"`
	Env   []EnvVar `json:"env,omitempty"`
	// Ready is a script that is tried until it succeeds, for at most Timeout.
	Ready   string   `json:"ready,omitempty"`
	Timeout Duration `json:"timeout,omitempty"`
}

// SandboxLocal is a task's request that the device's own sandbox run its image.
const SandboxLocal = "local"

// SandboxNamespaces is the level of a device that can run images and services.
const SandboxNamespaces = "namespaces"

// FitsCluster reports whether the task has an image, and nothing that keeps it off a Substrate cluster.
func (t *TaskSpec) FitsCluster() bool {
	return t.Image != "" && !t.LocalImage && t.Setup == nil && len(t.Services) == 0 && t.Agent == ""
}

// Images lists those of the task and of its services.
func (t *TaskSpec) Images() (names []string) {
	if t.Image != "" {
		names = append(names, t.Image)
	}
	for _, s := range t.Services {
		if s.Image != "" {
			names = append(names, s.Image)
		}
	}
	return names
}

// SandboxSecrets lists the secrets that the task's sandbox is given: its own, and its services'.
func (t *TaskSpec) SandboxSecrets() []SecretRef {
	refs := SecretsOf(t.Env)
	for _, s := range t.Services {
		refs = append(refs, SecretsOf(s.Env)...)
	}
	return refs
}

// ImagePin names an image among a run's bases. Its base is the SHA-256 of its manifest, in hex.
func ImagePin(image string) string { return "image:" + image }

var digestPattern = lazy.Regexp(`^[0-9a-f]{64}$`)

// Pins reports whether base is a digest for one of the task's images.
func (t *TaskSpec) Pins(base RepoCommit) bool {
	return digestPattern().MatchString(string(base.Commit)) && slices.ContainsFunc(t.Images(), func(name string) bool { return ImagePin(name) == base.Repo })
}

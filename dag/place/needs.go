// Package place decides which task a device gets: what a task needs of a
// device, and the order in which ready tasks are served.
package place

import (
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Needs is what a task asks of a device.
type Needs struct {
	Labels proto.Labels
	// Features are those of the task that not every device has. The caller sets and checks them.
	Features []proto.Feature
	traits
	secrets []proto.SecretRef
}

// traits is the comparable part of [Needs].
type traits struct {
	// Device, if the caller sets it, is the only one that may take the task for now.
	Device                               proto.DeviceID
	Requests                             proto.Capacity
	limits                               proto.Capacity
	unconfined, network, agent, services bool
	// image needs a device whose own sandbox runs images, or else a cluster if the task fitsCluster. cluster needs a cluster.
	image, fitsCluster, cluster bool
	model, provider, outsider   string
	// commits needs the device's own sandbox, even for a task with an image.
	commits bool
	// git is needed in that sandbox to hand on the work of a task without an image.
	git bool
	// forCI confines the task to the secrets that devices keep for CI.
	forCI bool
	// metered needs a device that can hold the outsider to a budget.
	metered bool
}

// NeedsOf returns the needs of a task whose expressions are filled in. If it has an image, hasCluster is asked whether the crew has one.
func NeedsOf(spec *proto.TaskSpec, submitter proto.Actor, hasCluster func() bool) Needs {
	needs := Needs{Labels: spec.Device, secrets: spec.Secrets(), traits: traits{
		Requests: spec.Resources.Requests, limits: spec.Resources.Limits,
		unconfined: spec.Sandbox == proto.SandboxNone, network: spec.NeedsNetwork(),
		image: len(spec.Images()) > 0, fitsCluster: spec.FitsCluster(), services: len(spec.Services) > 0,
		agent: spec.NeedsModel(), model: spec.Model, outsider: spec.Agent, forCI: submitter.Role == proto.RoleCI,
		git:     len(spec.Checkouts()) > 0 && !spec.NoCommit && spec.Image == "",
		metered: spec.Agent != "" && spec.Budget != proto.Budget{},
	}}
	if spec.UseModel != nil {
		needs.agent, needs.provider = false, spec.UseModel.Provider
	}
	needs.cluster = needs.fitsCluster && hasCluster()
	if needs.cluster { // it takes nothing of the device itself, and the cluster enforces its limits
		needs.Requests, needs.limits = proto.Capacity{}, proto.Capacity{}
		needs.commits = !spec.NoCommit && len(spec.Checkouts()) > 0
	}
	return needs
}

// Key is equal for equal needs.
type Key struct {
	traits
	lists string
}

// Key returns the needs in a form that can index a map.
func (n Needs) Key() Key {
	key := Key{traits: n.traits}
	if len(n.Labels) > 0 || len(n.secrets) > 0 || len(n.Features) > 0 {
		key.lists = fmt.Sprintf("%q%q%q", map[string]string(n.Labels), n.secrets, n.Features)
	}
	return key
}

// MetBy reports whether a device could ever run the task, however busy it is now.
func (n Needs) MetBy(labels proto.Labels, offer *proto.Offer) bool {
	return labels.Has(n.Labels) && n.Lack(offer) == ""
}

// Lack says what keeps a device with the right labels from the task, in words
// that follow the device's name. It is empty if nothing does.
func (n Needs) Lack(offer *proto.Offer) string {
	switch {
	case n.cluster && !offer.Substrate:
		return "has no Substrate cluster, which runs this crew's images unless a task has `sandbox: local`"
	case n.image && !offer.Images && (!n.fitsCluster || !offer.Substrate):
		return "cannot run an image, which takes a sandbox with namespaces, and a registry in crew.images"
	case n.services && (n.unconfined || offer.Sandbox != proto.SandboxNamespaces):
		return "cannot run services, which take a sandbox with namespaces"
	case n.provider != "" && !slices.Contains(offer.Providers, n.provider):
		return "does not have the provider " + n.provider
	case n.outsider != "" && !slices.Contains(offer.Agents, n.outsider):
		return "does not have the agent " + n.outsider
	case n.outsider != "" && n.forCI && !slices.Contains(offer.CIAgents, n.outsider):
		return "does not offer the agent " + n.outsider + " to CI"
	case n.metered && !slices.Contains(offer.MeteredAgents, n.outsider):
		return "cannot hold the agent " + n.outsider + " to a budget (see `ax crew agents` there)"
	case n.unconfined && !offer.Unsandboxed:
		return "does not allow `sandbox: none` (see crew.allowUnsandboxed)"
	case !n.unconfined && (!n.cluster || n.commits) && offer.Sandbox == proto.SandboxNone:
		return "has no sandbox"
	case (n.git || n.commits) && offer.NoCommits && (!n.unconfined || offer.Sandbox == proto.SandboxNone):
		return "cannot commit (see `ax doctor` there)"
	case !n.unconfined && !n.cluster && n.network && !offer.Network:
		return "has a sandbox that cannot give network access"
	case n.agent && len(offer.Models) == 0:
		return "has no model (see `ax doctor` there)"
	case n.agent && n.model != "" && !slices.Contains(offer.Models, n.model):
		return "does not have the model " + n.model + " (it has " + some(offer.Models) + ")"
	case !n.Requests.Within(offer.Capacity):
		return "is smaller than resources.requests"
	}
	for _, limit := range n.limits.Limits() {
		if !slices.Contains(offer.Limits, limit) {
			return "cannot enforce a limit on " + string(limit)
		}
	}
	for _, secret := range n.secrets {
		if !slices.Contains(offer.Secrets, secret.String()) {
			return "does not have the secret " + secret.String()
		}
		if n.forCI && !slices.Contains(offer.CISecrets, secret.String()) {
			return "has not stored the secret " + secret.String() + " with --ci"
		}
	}
	return ""
}

// some lists the first few names.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}

package crewcli

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

var deviceKind = kind[proto.Device]{
	singular: "device", empty: "Pair one with a code from `axcrew invite`.",
	list: unfiltered((*client.Client).Devices),
	names: func(d proto.Device) []string {
		if d.Status == proto.DeviceRevoked { // Another may have its name by now.
			return []string{string(d.ID), "", d.Name}
		}
		return []string{string(d.ID), d.Name}
	},
	header: []string{"ID", "NAME", "STATUS", "TASKS", "SANDBOX", "SEEN", "LABELS"},
	row: func(d proto.Device) []string {
		labels := maps.Clone(d.Labels)
		delete(labels, proto.LabelName)
		status := string(d.Status)
		if upgradeAdvice(d) != "" {
			status += " (upgrade ax)"
		}
		return []string{string(d.ID), d.Name, status, fmt.Sprint(d.Running, "/", d.Slots), d.Sandbox, display.When(d.LastSeen), labels.String()}
	},
	detail: func(d proto.Device) string {
		sandbox, capacity := d.Sandbox, ""
		if d.Network {
			sandbox += ", with egress"
		}
		if d.Unsandboxed {
			sandbox += ", and allows tasks with none"
		}
		if c := d.Capacity; c != (proto.Capacity{}) {
			capacity = fmt.Sprintf("%g cores, %.1f GiB", float64(c.MilliCPU)/1000, float64(c.Memory)/(1<<30))
		}
		var limits []string
		for _, limit := range d.Limits {
			limits = append(limits, string(limit))
		}
		return fields(
			"Device", string(d.ID), "Name", d.Name, "Status", string(d.Status), "Upgrade", upgradeAdvice(d), "Paused", d.Paused, "Labels", d.Labels.String(),
			"Tasks", fmt.Sprintf("%d in %s", d.Running, display.Plural(d.Slots, "slot")), "Sandbox", sandbox,
			"Capacity", capacity, "Can limit", strings.Join(limits, ", "), "Models", cmp.Or(strings.Join(d.Models, ", "), "none. `ax doctor` there says why"),
			"Agents", strings.Join(d.Agents, ", "), "Secrets", strings.Join(d.Secrets, ", "), "Secrets for CI", strings.Join(d.CISecrets, ", "),
			"Paired", moment(d.PairedAt), "Last seen", moment(d.LastSeen),
		)
	},
}

// upgradeAdvice says what a device cannot do until it is upgraded, if anything.
func upgradeAdvice(d proto.Device) string {
	switch {
	case d.Status == proto.DeviceOutdated:
		return "its ax is too old for this gateway. It stays paired, and keeps its work"
	case d.Status != proto.DeviceRevoked && len(d.Lacks) > 0:
		return fmt.Sprintf("its ax is too old for tasks that set any of %s", d.Lacks)
	}
	return ""
}

var tokenKind = kind[proto.Token]{
	singular: "token", empty: "Make one with `axcrew token create --role ROLE`.",
	list:   unfiltered((*client.Client).Tokens),
	names:  func(t proto.Token) []string { return []string{string(t.ID), t.Name} },
	header: []string{"ID", "NAME", "ROLE", "STATUS", "CREATED", "EXPIRES", "USE"},
	row: func(t proto.Token) []string {
		return []string{string(t.ID), t.Name, string(t.Role), tokenStatus(t), display.When(t.CreatedAt), cmp.Or(display.When(t.ExpiresAt), "never"), tokenUse(t)}
	},
	detail: func(t proto.Token) string {
		return fields(
			"Token", string(t.ID), "Name", t.Name, "Role", string(t.Role), "Status", tokenStatus(t), "Use", tokenUse(t),
			"Created", moment(t.CreatedAt), "Expires", cmp.Or(moment(t.ExpiresAt), "never"),
		)
	},
}

func tokenUse(t proto.Token) string {
	switch {
	case t.Owner:
		return "the gateway's own"
	case t.Parent != "":
		return "a browser of " + string(t.Parent)
	}
	return ""
}

func tokenStatus(t proto.Token) string {
	switch {
	case t.Revoked:
		return "revoked"
	case !t.ExpiresAt.IsZero() && t.ExpiresAt.Before(time.Now()):
		return "expired"
	}
	return "valid"
}

var invitationKind = kind[proto.Invitation]{
	singular: "invitation", empty: "Make one with `axcrew invite`.",
	list:   unfiltered((*client.Client).Invitations),
	names:  func(i proto.Invitation) []string { return []string{string(i.ID)} },
	header: []string{"ID", "ROLE", "EXPIRES", "LABELS"},
	row: func(i proto.Invitation) []string {
		return []string{string(i.ID), string(i.Role), display.When(i.ExpiresAt), i.Labels.String()}
	},
	detail: func(i proto.Invitation) string {
		return fields("Invitation", string(i.ID), "Role", string(i.Role), "Labels", i.Labels.String(), "Expires", moment(i.ExpiresAt))
	},
}

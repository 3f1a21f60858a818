package access

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const (
	defaultTokenTTL      = 90 * 24 * time.Hour
	defaultInvitationTTL = 10 * time.Minute
	maxInvitationTTL     = 7 * 24 * time.Hour
)

// Authority grants access and takes it away. It keeps its registry in step with the log, as a [scheduler.State].
type Authority struct {
	*Registry
	scheduler *scheduler.Scheduler
	// unsettled says that an invitation may have outlived its maker's access. It belongs to the loop.
	unsettled bool
}

// NewAuthority returns an authority that records its decisions through s.
func NewAuthority(registry *Registry, s *scheduler.Scheduler) *Authority {
	return &Authority{Registry: registry, scheduler: s}
}

// Apply implements [scheduler.State]. It acts before the commit, so that an invitation cannot be used twice within one batch.
func (a *Authority) Apply(e events.Event) {
	a.unsettled = true
	if snapshot, ok := e.Payload.(events.CrewCompacted); ok {
		a.Restore(snapshot.Events)
	}
	a.Registry.Apply(e)
}

// Settle closes the invitations of those whose access has been taken away.
func (a *Authority) Settle(tx *scheduler.Tx) {
	if a.unsettled {
		for _, id := range a.withdrawnInvitations() {
			tx.Emit(events.InvitationClosed{ID: id})
		}
		a.unsettled = false
	}
}

// Committed takes in the devices' keys, whose events come from the crew and are not emitted.
func (a *Authority) Committed(batch []events.Event) {
	for _, e := range batch {
		switch e.Payload.(type) {
		case events.DevicePaired, events.DeviceRevoked:
			a.Registry.Apply(e)
		}
	}
}

// CreateToken records a new token. The caller signs it.
func (a *Authority) CreateToken(ctx context.Context, request proto.TokenRequest) (proto.Token, error) {
	return scheduler.Do(ctx, a.scheduler, func(tx *scheduler.Tx) (proto.Token, error) {
		return createToken(tx, proto.Token{Name: tidy(request.Name), Role: request.Role, ExpiresAt: tx.Now.Add(request.TTL.Or(defaultTokenTTL))}), nil
	})
}

// CreateOwnerToken records an admin token that never expires, for whoever can read the gateway's files.
func (a *Authority) CreateOwnerToken(ctx context.Context) (proto.Token, error) {
	return scheduler.Do(ctx, a.scheduler, func(tx *scheduler.Tx) (proto.Token, error) {
		return createToken(tx, proto.Token{Role: proto.RoleAdmin}), nil
	})
}

func createToken(tx *scheduler.Tx, token proto.Token) proto.Token {
	token.ID, token.Name, token.CreatedAt = proto.NewTokenID(), cmp.Or(token.Name, string(token.Role)), tx.Now
	tx.Emit(events.TokenCreated{Token: token})
	return token
}

// RevokeToken makes a token useless, with the browsers that it signed in. Their subscriptions, invitations and Schedules stop.
func (a *Authority) RevokeToken(ctx context.Context, id proto.TokenID, by proto.Actor) error {
	return a.scheduler.Do(ctx, func(tx *scheduler.Tx) error {
		token, found := a.Token(id)
		if !found {
			return proto.Errorf(proto.CodeNotFound, "there is no token %q", id).WithHint("List them with: axcrew get tokens")
		}
		if token.Owner {
			return proto.Errorf(proto.CodeConflict, "%s is the gateway's own token, and revoking it would lock out the commands on its machine", id).
				WithHint("To replace it, stop the gateway, delete gateway/owner.token in its AXCREW_HOME, and start it again. Then revoke this one.")
		}
		tx.Emit(events.TokenRevoked{ID: id, By: by})
		a.revokeDescendants(tx, id, by)
		return nil
	})
}

// Invite records an invitation that the given secret redeems.
func (a *Authority) Invite(ctx context.Context, request proto.InvitationRequest, secret string, by proto.Actor) (proto.Invitation, error) {
	role, ttl := cmp.Or(request.Role, proto.RoleDevice), request.TTL.Or(defaultInvitationTTL)
	if err := request.Labels.Check(); err != nil {
		return proto.Invitation{}, proto.Errorf(proto.CodeInvalid, "%v", err)
	}
	if len(request.Labels) > 0 && role != proto.RoleDevice {
		return proto.Invitation{}, proto.Errorf(proto.CodeInvalid, "only devices have labels").WithHint("Leave out the labels, or the role.")
	}
	if ttl > maxInvitationTTL {
		return proto.Invitation{}, proto.Errorf(proto.CodeInvalid, "an invitation can last at most %s", proto.Duration(maxInvitationTTL))
	}
	return scheduler.Do(ctx, a.scheduler, func(tx *scheduler.Tx) (proto.Invitation, error) {
		invitation := proto.Invitation{ID: proto.NewInvitationID(), Role: role, Labels: request.Labels, Inviter: by.Name, ExpiresAt: tx.Now.Add(ttl)}
		tx.Emit(events.InvitationCreated{Invitation: invitation, Hash: pairing.HashSecret(secret), By: by.Token})
		return invitation, nil
	})
}

// Withdraw makes an unused invitation useless.
func (a *Authority) Withdraw(ctx context.Context, id proto.InvitationID) error {
	return a.scheduler.Do(ctx, func(tx *scheduler.Tx) error {
		for _, token := range a.Tokens() {
			if token.Invitation == id && token.Works(tx.Now) {
				return proto.Errorf(proto.CodeConflict, "that invitation has been used: %s joined with it, as %s", token.Name, token.Role).
					WithHint("To take that access away, revoke the token %s.", token.ID)
			}
		}
		if !slices.ContainsFunc(a.Invitations(tx.Now), func(open proto.Invitation) bool { return open.ID == id }) {
			return proto.Errorf(proto.CodeNotFound, "there is no open invitation %q", id).WithHint("List them with: axcrew get invitations")
		}
		tx.Emit(events.InvitationClosed{ID: id})
		return nil
	})
}

// Redeem uses up an invitation, unless it returns an error. The caller signs the token, if there is one.
func (a *Authority) Redeem(ctx context.Context, r proto.Redemption) (proto.Admission, error) {
	return scheduler.Do(ctx, a.scheduler, func(tx *scheduler.Tx) (admission proto.Admission, err error) {
		invitation, open := a.Invitation(r.Secret, tx.Now)
		switch forDevice := invitation.Role == proto.RoleDevice; {
		case !open:
			err = proto.Errorf(proto.CodeUnauthorized, "this code has expired, has been used, or is for another gateway").
				WithHint("Get a new one with: %s", inviteCommand(r))
		case invitation.Role == proto.RoleNode && r.NodeURL == "":
			err = proto.Errorf(proto.CodeInvalid, "this code is for a node of the gateway").WithHint("Use it with: axcrew up --join CODE")
		case invitation.Role != proto.RoleNode && r.NodeURL != "":
			err = proto.Errorf(proto.CodeInvalid, "this code is not for a node").WithHint("Get one with: axcrew invite --role node")
		case r.NodeURL != "": // the caller admits it
		case forDevice && r.PublicKey == "":
			err = proto.Errorf(proto.CodeInvalid, "this code is for a device").WithHint("Use it with: ax crew pair CODE")
		case forDevice:
			admission.Device, err = pair(tx, invitation, r)
		case r.PublicKey != "":
			err = proto.Errorf(proto.CodeInvalid, "this code is for a person").WithHint("Use it with: axcrew login CODE")
		default:
			admission.Token, err = a.admitPerson(tx, invitation, r)
		}
		if err == nil {
			tx.Emit(events.InvitationClosed{ID: invitation.ID})
		}
		return admission, err
	})
}

// inviteCommand returns the command that makes the kind of code which a redemption needs.
func inviteCommand(r proto.Redemption) string {
	switch {
	case r.PublicKey != "":
		return "axcrew invite"
	case r.NodeURL != "":
		return "axcrew invite --role node"
	}
	return "axcrew invite --role ROLE"
}

func (a *Authority) admitPerson(tx *scheduler.Tx, invitation proto.Invitation, r proto.Redemption) (*proto.IssuedToken, error) {
	name, err := a.nameFor(r, tx.Now)
	if err != nil {
		return nil, err
	}
	return &proto.IssuedToken{Token: createToken(tx, proto.Token{
		Name: name, Role: invitation.Role, ExpiresAt: tx.Now.Add(defaultTokenTTL), Invitation: invitation.ID, Inviter: invitation.Inviter,
	})}, nil
}

func pair(tx *scheduler.Tx, invitation proto.Invitation, r proto.Redemption) (*proto.Device, error) {
	labels := proto.Labels{}
	maps.Copy(labels, r.Labels)
	if r.AnyName {
		r.Name = tx.Crew.FreeName(r.Name)
	}
	labels[proto.LabelName] = r.Name
	maps.Copy(labels, invitation.Labels)
	if err := cmp.Or(pairing.CheckPublicKey(r.PublicKey), labels.Check()); err != nil {
		return nil, proto.Errorf(proto.CodeInvalid, "%v", err)
	}
	device, err := tx.Crew.Pair(proto.NewDeviceID(), events.DevicePaired{Name: labels[proto.LabelName], PublicKey: r.PublicKey, Labels: labels, Invitation: invitation.ID})
	return &device, err
}

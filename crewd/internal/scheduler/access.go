package scheduler

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const (
	defaultTokenTTL      = 90 * 24 * time.Hour
	defaultInvitationTTL = 10 * time.Minute
	maxInvitationTTL     = 7 * 24 * time.Hour
)

// emit records an event about tokens or invitations. It takes effect at once,
// so that an invitation cannot be used twice within one batch.
func (s *Scheduler) emit(p events.Payload) {
	e := events.Event{Time: s.now, Payload: p}
	s.Access.Apply(e)
	s.own = append(s.own, e)
}

// CreateToken records a new token. The caller signs it.
func (s *Scheduler) CreateToken(ctx context.Context, request proto.TokenRequest) (proto.Token, error) {
	return change(ctx, s, func() (proto.Token, error) {
		return s.createToken(request.Name, request.Role, s.now.Add(request.TTL.Or(defaultTokenTTL))), nil
	})
}

// CreateOwnerToken records an admin token that never expires, for whoever can read the gateway's files.
func (s *Scheduler) CreateOwnerToken(ctx context.Context) (proto.Token, error) {
	return change(ctx, s, func() (proto.Token, error) { return s.createToken("", proto.RoleAdmin, time.Time{}), nil })
}

func (s *Scheduler) createToken(name string, role proto.Role, expires time.Time) proto.Token {
	token := proto.Token{ID: proto.NewTokenID(), Name: cmp.Or(name, string(role)), Role: role, CreatedAt: s.now, ExpiresAt: expires}
	s.emit(events.TokenCreated{Token: token})
	return token
}

// RevokeToken makes a token useless, with the browsers that it signed in. Their subscriptions, invitations and Schedules stop.
func (s *Scheduler) RevokeToken(ctx context.Context, id proto.TokenID, by proto.Actor) error {
	_, err := change(ctx, s, func() (proto.Token, error) {
		token, found := s.Access.Token(id)
		if !found {
			return token, proto.Errorf(proto.CodeNotFound, "there is no token %q", id).WithHint("List them with: axcrew get tokens")
		}
		if token.Owner {
			return token, proto.Errorf(proto.CodeConflict, "%s is the gateway's own token, and revoking it would lock out the commands on its machine", id).
				WithHint("To replace it, stop the gateway, delete gateway/owner.token in its AXCREW_HOME, and start it again. Then revoke this one.")
		}
		s.emit(events.TokenRevoked{ID: id, By: by})
		s.revokeDescendants(id, by)
		s.stopActingForWithdrawn()
		return token, nil
	})
	return err
}

// stopActingForWithdrawn closes the invitations, and pauses the Schedules, of those whose access has been taken away.
func (s *Scheduler) stopActingForWithdrawn() {
	for _, id := range s.Access.WithdrawnInvitations() {
		s.emit(events.InvitationClosed{ID: id})
	}
	s.pauseWithdrawn()
}

// Invite records an invitation that the given secret redeems.
func (s *Scheduler) Invite(ctx context.Context, request proto.InvitationRequest, secret string, by proto.Actor) (proto.Invitation, error) {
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
	return change(ctx, s, func() (proto.Invitation, error) {
		invitation := proto.Invitation{ID: proto.NewInvitationID(), Role: role, Labels: request.Labels, ExpiresAt: s.now.Add(ttl)}
		s.emit(events.InvitationCreated{Invitation: invitation, Hash: pairing.HashSecret(secret), By: by.Token})
		s.stopActingForWithdrawn() // the token may have been revoked while this request was on its way
		return invitation, nil
	})
}

// Withdraw makes an unused invitation useless.
func (s *Scheduler) Withdraw(ctx context.Context, id proto.InvitationID) error {
	_, err := change(ctx, s, func() (proto.InvitationID, error) {
		if !slices.ContainsFunc(s.Access.Invitations(s.now), func(open proto.Invitation) bool { return open.ID == id }) {
			return id, proto.Errorf(proto.CodeNotFound, "there is no open invitation %q", id).WithHint("List them with: axcrew get invitations")
		}
		s.emit(events.InvitationClosed{ID: id})
		return id, nil
	})
	return err
}

// Redeem uses up an invitation, unless it returns an error. The caller signs the token, if there is one.
func (s *Scheduler) Redeem(ctx context.Context, r proto.Redemption) (proto.Admission, error) {
	return change(ctx, s, func() (admission proto.Admission, err error) {
		invitation, open := s.Access.Invitation(r.Secret, s.now)
		switch forDevice := invitation.Role == proto.RoleDevice; {
		case !open:
			err = proto.Errorf(proto.CodeUnauthorized, "this code has expired, has been used, or is for another gateway").
				WithHint("Get a new one with: axcrew invite")
		case invitation.Role == proto.RoleNode && r.NodeURL == "":
			err = proto.Errorf(proto.CodeInvalid, "this code is for a node of the gateway").WithHint("Use it with: axcrew up --join CODE")
		case invitation.Role != proto.RoleNode && r.NodeURL != "":
			err = proto.Errorf(proto.CodeInvalid, "this code is not for a node").WithHint("Get one with: axcrew invite --role node")
		case r.NodeURL != "": // the caller admits it
		case forDevice && r.PublicKey == "":
			err = proto.Errorf(proto.CodeInvalid, "this code is for a device").WithHint("Use it with: ax crew pair CODE")
		case forDevice:
			admission.Device, err = s.pair(invitation, r)
		case r.PublicKey != "":
			err = proto.Errorf(proto.CodeInvalid, "this code is for a person").WithHint("Use it with: axcrew login CODE")
		default:
			admission.Token = &proto.IssuedToken{Token: s.createToken(r.Name, invitation.Role, s.now.Add(defaultTokenTTL))}
		}
		if err == nil {
			s.emit(events.InvitationClosed{ID: invitation.ID})
		}
		return admission, err
	})
}

func (s *Scheduler) pair(invitation proto.Invitation, r proto.Redemption) (*proto.Device, error) {
	labels := proto.Labels{}
	maps.Copy(labels, r.Labels)
	if r.AnyName {
		r.Name = s.crew.FreeName(r.Name)
	}
	labels[proto.LabelName] = r.Name
	maps.Copy(labels, invitation.Labels)
	if err := cmp.Or(pairing.CheckPublicKey(r.PublicKey), labels.Check()); err != nil {
		return nil, proto.Errorf(proto.CodeInvalid, "%v", err)
	}
	device, err := s.crew.Pair(proto.NewDeviceID(), events.DevicePaired{Name: labels[proto.LabelName], PublicKey: r.PublicKey, Labels: labels})
	return &device, err
}

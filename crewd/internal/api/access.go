package api

import (
	"context"
	"net/http"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

func (s *server) routeAccess() {
	handle(s, route{pattern: "GET /api/tokens", id: "listTokens", summary: "List tokens, without their secrets", right: access.Administer},
		paged(func(context.Context) ([]proto.Token, error) { return s.Access.Tokens(), nil }))

	handle(s, route{pattern: "POST /api/tokens", id: "createToken", summary: "Make a token", right: access.Administer, status: http.StatusCreated},
		func(ctx context.Context, in *body[proto.TokenRequest]) (*body[proto.IssuedToken], error) {
			token, err := s.Access.CreateToken(ctx, in.Body)
			if err != nil {
				return nil, err
			}
			secret, err := s.Signer.Sign(token)
			return reply(proto.IssuedToken{Token: token, Secret: secret}, err)
		})

	handle(s, route{pattern: "DELETE /api/tokens/{id}", id: "revokeToken", summary: "Revoke a token", right: access.Administer},
		func(ctx context.Context, in *struct {
			ID proto.TokenID `path:"id"`
		}) (*none, error) {
			return nil, s.Access.RevokeToken(ctx, in.ID, actor(ctx))
		})

	handle(s, route{pattern: "GET /api/invitations", id: "listInvitations", summary: "List open invitations, without their codes", right: access.Administer},
		paged(func(context.Context) ([]proto.Invitation, error) { return s.Access.Invitations(time.Now()), nil }))

	handle(s, route{pattern: "POST /api/invitations", id: "invite", summary: "Make a one-time code", right: access.Administer, status: http.StatusCreated},
		func(ctx context.Context, in *body[proto.InvitationRequest]) (*body[proto.IssuedInvitation], error) {
			code := pairing.Code{URL: s.URL, Pin: s.Pin, Secret: pairing.NewSecret()}
			invitation, err := s.Access.Invite(ctx, in.Body, code.Secret, actor(ctx))
			return reply(proto.IssuedInvitation{Invitation: invitation, Code: code.String(), URL: code.URL}, err)
		})

	handle(s, route{pattern: "DELETE /api/invitations/{id}", id: "withdrawInvitation", summary: "Withdraw an invitation", right: access.Administer},
		func(ctx context.Context, in *struct {
			ID proto.InvitationID `path:"id"`
		}) (*none, error) {
			return nil, s.Access.Withdraw(ctx, in.ID)
		})

	handle(s, route{
		pattern: "POST " + pairing.RedeemPath, id: "redeem", summary: "Use an invitation's secret to pair a device or sign a person in",
		right: access.None, maxBody: 32 << 10,
	}, s.redeem)
}

func (s *server) redeem(ctx context.Context, in *body[proto.Redemption]) (*body[proto.Admission], error) {
	err := s.guesses.try(callerOf(ctx).host, func() bool {
		_, open := s.Access.Invitation(in.Body.Secret, time.Now())
		return open
	})
	if err != nil {
		return nil, err
	}
	if in.Body.NodeURL != "" {
		node, err := s.Cluster.Admit(in.Body.NodeURL, func() error {
			_, err := s.Access.Redeem(ctx, in.Body)
			return err
		})
		return reply(proto.Admission{Node: node}, err)
	}
	admission, err := s.Access.Redeem(ctx, in.Body)
	if err == nil && admission.Token != nil {
		admission.Token.Secret, err = s.Signer.Sign(admission.Token.Token)
	}
	return reply(admission, err)
}

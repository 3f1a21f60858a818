package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/axcrew/axcrew/proto"
)

// Status describes the gateway, and the holder of the client's token.
func (c *Client) Status(ctx context.Context) (proto.Status, error) {
	return get[proto.Status](ctx, c, "/api/status", nil)
}

// Devices lists the paired devices.
func (c *Client) Devices(ctx context.Context) iter.Seq2[proto.Device, error] {
	return list[proto.Device](ctx, c, "/api/devices", nil)
}

// RevokeDevice cuts off the device with this ID or name, for good.
func (c *Client) RevokeDevice(ctx context.Context, device string) (proto.Device, error) {
	return c.changeDevice(ctx, device, "revoke")
}

// DrainDevice lets the device with this ID or name finish its tasks, and gives it no more.
func (c *Client) DrainDevice(ctx context.Context, device string) (proto.Device, error) {
	return c.changeDevice(ctx, device, "drain")
}

// UndrainDevice undoes [Client.DrainDevice].
func (c *Client) UndrainDevice(ctx context.Context, device string) (proto.Device, error) {
	return c.changeDevice(ctx, device, "undrain")
}

func (c *Client) changeDevice(ctx context.Context, device, action string) (proto.Device, error) {
	return call[proto.Device](ctx, c, request{method: http.MethodPost, path: route("/api/devices/%s/%s", device, action), repeatable: true})
}

// Tokens lists tokens, without their secrets.
func (c *Client) Tokens(ctx context.Context) iter.Seq2[proto.Token, error] {
	return list[proto.Token](ctx, c, "/api/tokens", nil)
}

// CreateToken issues a token.
func (c *Client) CreateToken(ctx context.Context, r proto.TokenRequest) (proto.IssuedToken, error) {
	return call[proto.IssuedToken](ctx, c, request{method: http.MethodPost, path: "/api/tokens", body: r})
}

// RevokeToken ends a token's use at once, subscriptions included.
func (c *Client) RevokeToken(ctx context.Context, id proto.TokenID) error {
	_, err := c.do(ctx, request{method: http.MethodDelete, path: route("/api/tokens/%s", id)}, nil)
	return err
}

// Invitations lists those that can still be redeemed, without their codes.
func (c *Client) Invitations(ctx context.Context) iter.Seq2[proto.Invitation, error] {
	return list[proto.Invitation](ctx, c, "/api/invitations", nil)
}

// Invite issues a code that admits one device or person. [pairing.Redeem] uses it.
func (c *Client) Invite(ctx context.Context, r proto.InvitationRequest) (proto.IssuedInvitation, error) {
	return call[proto.IssuedInvitation](ctx, c, request{method: http.MethodPost, path: "/api/invitations", body: r})
}

// WithdrawInvitation makes an invitation's code useless.
func (c *Client) WithdrawInvitation(ctx context.Context, id proto.InvitationID) error {
	_, err := c.do(ctx, request{method: http.MethodDelete, path: route("/api/invitations/%s", id)}, nil)
	return err
}

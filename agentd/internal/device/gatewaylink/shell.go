package gatewaylink

import (
	"context"
	"encoding/json"
	"net/url"

	"github.com/coder/websocket"
	"github.com/nats-io/nats.go"

	"github.com/axcrew/axcrew/proto"
)

// Shells has the gateway's calls for shells.
func (l *Link) Shells() <-chan proto.ShellCall { return l.shells }

func (l *Link) takeShell(msg *nats.Msg) {
	var call proto.ShellCall
	if json.Unmarshal(msg.Data, &call) != nil {
		return
	}
	select {
	case l.shells <- call:
	case <-l.open.Done():
	}
}

// DialShell opens the socket that a call's ticket is for.
func (l *Link) DialShell(ctx context.Context, ticket string) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, l.gateway.URL+proto.ShellPath+url.PathEscape(ticket), &websocket.DialOptions{HTTPClient: l.client})
	if err == nil {
		socket.SetReadLimit(proto.MaxShellMessage)
	}
	return socket, err
}

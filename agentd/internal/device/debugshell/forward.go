package debugshell

import (
	"context"
	"net"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/tunnel"
)

// forward joins an operator's connections to a port in the sandbox, until the socket closes.
func forward(ctx context.Context, box sandbox.Sandbox, port uint16, socket *websocket.Conn) {
	if socket.Write(ctx, websocket.MessageBinary, proto.ShellTunnel.With(nil)) == nil {
		tunnel.Serve(ctx, websocket.NetConn(ctx, socket, websocket.MessageBinary), func(ctx context.Context) (*net.TCPConn, error) { return box.Dial(ctx, port) })
	}
}

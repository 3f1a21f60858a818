package debugshell

import (
	"context"
	"fmt"
	"io"
	"net"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/tunnel"
)

// forward joins an operator's connections to a port in the sandbox, until the socket closes.
func forward(ctx context.Context, box sandbox.Sandbox, secrets secret.Matcher, port uint16, socket *websocket.Conn) {
	dial := func(ctx context.Context) (*net.TCPConn, error) { return box.Dial(ctx, port) }
	relay := func(to io.Writer, server net.Conn) error {
		if name := secrets.CopyUntilSecret(to, server); name != "" {
			return fmt.Errorf("the device ended it, because the server was sending the value of %s", name)
		}
		return nil
	}
	if socket.Write(ctx, websocket.MessageBinary, proto.ShellTunnel.With(nil)) == nil {
		tunnel.Serve(ctx, websocket.NetConn(ctx, socket, websocket.MessageBinary), dial, relay)
	}
}

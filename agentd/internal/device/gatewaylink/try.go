package gatewaylink

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/axcrew/axcrew/pairing"
)

// Try connects once and has the key accepted. It claims no work, so it does not disturb a running daemon.
func Try(ctx context.Context, client *http.Client, gateway Gateway, key pairing.Key) error {
	l, err := Open(ctx, client, gateway, key)
	if err != nil {
		return err
	}
	defer l.Close()
	if l.conn.IsConnected() {
		return nil
	}
	conn, err := l.Dial("", "")
	if err != nil {
		return err
	}
	_ = conn.Close()
	select { // The gateway is there, so its word on the key is on the way.
	case <-l.wake:
	case <-ctx.Done():
	}
	if l.conn.IsConnected() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return cmp.Or(l.trouble, errors.New("it does not answer as a gateway does"))
}

package egress

import (
	"context"
	"net"
	"sync"
)

// handover is the listener through which the HTTP server gets the connections that are not SOCKS.
type handover struct {
	net.Listener
	ctx    context.Context
	visits chan *visit
}

func (h handover) Accept() (net.Conn, error) {
	select {
	case v := <-h.visits:
		return v, nil
	case <-h.ctx.Done():
		return nil, net.ErrClosed
	}
}

// lend returns when the HTTP server has finished with client.
func (h handover) lend(client *stream) {
	ctx, closed := context.WithCancel(h.ctx)
	defer closed()
	v := &visit{stream: client, closed: closed}
	select {
	case h.visits <- v:
	case <-ctx.Done():
	}
	<-ctx.Done()
	v.handling.Lock()
	defer v.handling.Unlock()
}

// visit is a connection that the HTTP server has.
type visit struct {
	*stream
	closed func()
	// handling is held while a request is answered.
	handling sync.Mutex
}

func (v *visit) Close() error {
	defer v.closed()
	return v.stream.Close()
}

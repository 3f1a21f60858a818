package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
)

// dialUpstream connects to the upstream HTTP proxy itself.
func (r route) dialUpstream(ctx context.Context) (*stream, error) {
	plain := &net.Dialer{Timeout: dialTimeout}
	dial, port := plain.DialContext, "80"
	if r.upstream.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: plain}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("the device's proxy: %w", err)
	}
	return &stream{conn, bufio.NewReader(conn)}, nil
}

func (r route) authorize(header http.Header) {
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
}

func (r route) connect(ctx context.Context) (*stream, error) {
	server, err := r.dialUpstream(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.target.String()}, Host: r.target.String(), Header: http.Header{}}
	r.authorize(request.Header)
	var response *http.Response
	if err = request.Write(server); err == nil {
		response, err = http.ReadResponse(server.reader, request) //nolint:bodyclose // Its body is the tunnel.
	}
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	if err != nil {
		_ = server.Close()
		return nil, fmt.Errorf("the device's proxy: %w", err)
	}
	return server, nil
}

package substrate

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
	"github.com/axcrew/axcrew/proto/sleep"
)

// connection reaches the services under a URL.
type connection struct {
	*grpc.ClientConn
	// prefix is the URL's path. actor, if set, is the one that the router passes calls to.
	prefix, actor string
}

// connect dials only once there is a call to make.
func (s Settings) connect(address, serverName string, options ...grpc.DialOption) (connection, error) {
	u, err := url.Parse(address)
	if err != nil {
		return connection{}, err
	}
	config := &tls.Config{ServerName: serverName}
	if s.CAFile != "" {
		certificates, err := os.ReadFile(s.CAFile)
		if err != nil {
			return connection{}, fmt.Errorf("substrate.caFile: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(certificates) {
			return connection{}, fmt.Errorf("substrate.caFile: %s has no certificate", s.CAFile)
		}
	}
	security, port := credentials.NewTLS(config), "443"
	if u.Scheme == "http" {
		security, port = insecure.NewCredentials(), "80"
	}
	conn, err := grpc.NewClient("passthrough:///"+net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)), append(options,
		grpc.WithTransportCredentials(security), grpc.WithNoProxy(), grpc.WithIdleTimeout(time.Minute),
		// Calls fail between two tries to connect, and by default those come to be two minutes apart.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: time.Second}, MinConnectTimeout: 20 * time.Second,
		}),
		// Servers hang up on a client that pings more often.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 5*time.Minute + time.Second}),
	)...)
	return connection{ClientConn: conn, prefix: strings.TrimRight(u.EscapedPath(), "/")}, err
}

func (c connection) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	return c.ClientConn.Invoke(c.address(ctx), c.prefix+method, request, reply, options...)
}

func (c connection) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	return c.ClientConn.NewStream(c.address(ctx), desc, c.prefix+method, options...)
}

func (c connection) address(ctx context.Context) context.Context {
	if c.actor == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, wire.ActorHeader, c.actor)
}

// callControl makes each call to the control API. It tries again for a few seconds if the cluster is busy.
func (s Settings) callControl(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		token, err := os.ReadFile(s.TokenFile)
		if err != nil {
			return fmt.Errorf("substrate.tokenFile: %w", err)
		}
		authorized := metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+strings.TrimSpace(string(token)))
		switch err := invoke(authorized, method, request, reply, conn, options...); {
		case err == nil:
			return nil
		case hasCode(err, codes.Unimplemented):
			return fmt.Errorf("the cluster has no %s.%s, so it is another revision of Substrate than %s, which this ax speaks",
				wire.Control_ServiceDesc.ServiceName, path.Base(method), wire.ControlRevision)
		case !hasCode(err, codes.Aborted, codes.Unavailable) || pause > 5*time.Second || !sleep.For(ctx, pause):
			return fmt.Errorf("the cluster's %s: %.500w", path.Base(method), cmp.Or(ctx.Err(), err))
		}
	}
}

func hasCode(err error, among ...codes.Code) bool { return slices.Contains(among, status.Code(err)) }

// unless returns err, unless it has the given code.
func unless(code codes.Code, err error) error {
	if hasCode(err, code) {
		return nil
	}
	return err
}

// receive makes a call, and hands each of its replies to take, whose error ends it.
func receive[Request, Reply any](
	ctx context.Context, call func(context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Reply], error), request Request, take func(*Reply) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	replies, err := call(ctx, request)
	for err == nil {
		var reply *Reply
		if reply, err = replies.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		err = take(reply)
	}
	return err
}

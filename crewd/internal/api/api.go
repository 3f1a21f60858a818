// Package api is the gateway's HTTP interface.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/devicelink"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/crewd/internal/resources"
	"github.com/axcrew/axcrew/crewd/internal/retention"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/crewd/internal/triggers"
	"github.com/axcrew/axcrew/crewd/internal/webpush"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// Gateway is what the API serves.
type Gateway struct {
	Scheduler *scheduler.Scheduler
	Access    *access.Authority
	Resources *resources.Store
	Triggers  *triggers.Service
	Feed      *feed.Feed
	Index     *readmodel.Store
	Objects   *objects.Store
	Keeper    *retention.Keeper
	Signer    *pairing.Signer
	Push      *webpush.Sender
	// Backup writes all of the gateway's data.
	Backup  func(context.Context, io.Writer) error
	Cluster Cluster
	// Room refuses if the disk is too full for new work.
	Room func() error
	// Link calls the devices, and LinkSockets takes their connections. They prove themselves by key and not by token.
	Link        devicelink.Server
	LinkSockets http.HandlerFunc
	// URL and Pin are how others reach the gateway.
	URL    string
	Pin    pairing.CertificatePin
	Logger *slog.Logger
}

type server struct {
	Gateway
	api       huma.API
	startedAt time.Time
	guesses   *guessLimiter
	// meetings maps each ticket that a device has yet to use to its [meeting].
	meetings sync.Map
}

// API serves, and describes, all of the gateway's routes.
type API struct {
	http.Handler
	OpenAPI *huma.OpenAPI
}

// New returns the gateway's API.
func New(g Gateway) API {
	router := chi.NewRouter()
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, proto.Errorf(proto.CodeNotFound, "there is no route %s %s", r.Method, r.URL.Path).
			WithHint("The routes are listed in /api/openapi.json."))
	})
	router.MethodNotAllowed(router.NotFoundHandler())
	router.Handle(proto.LinkPath, g.LinkSockets)

	s := &server{Gateway: g, api: humachi.New(router, config()), startedAt: time.Now().UTC(), guesses: newGuessLimiter()}
	s.routeStatus()
	s.routeIDs()
	s.routeRuns()
	s.routeHistory()
	s.routeRepositories()
	s.routeTasks()
	s.routeLogs()
	s.routeConversations()
	s.routeShells()
	s.routeResources()
	s.routeSchedules()
	s.routeTriggers(router)
	s.routeNotifiers()
	s.routeMetrics()
	s.routeApprovals()
	s.routeDevices()
	s.routeAccess()
	s.routeEvents()
	s.routeObjects()
	s.routeWork()
	s.routeBackup()
	s.routeSession()
	s.routePush()
	s.routePlugins()
	s.routeValidate()
	return API{router, s.api.OpenAPI()}
}

func config() huma.Config {
	c := huma.DefaultConfig("AXCrew", proto.Release())
	c.OpenAPIPath, c.DocsPath, c.SchemasPath, c.CreateHooks = "/api/openapi", "", "", nil
	c.Formats = map[string]huma.Format{"application/json": quickJSON, "json": quickJSON}
	c.RejectUnknownQueryParameters = true // a misspelt filter must not select everything
	c.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer", BearerFormat: "JWT"}}
	c.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[event](), reflect.TypeFor[events.Wire[json.RawMessage]]())
	c.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[describedRun](), reflect.TypeFor[proto.Run]())
	return c
}

// route describes an operation.
type route struct {
	// pattern is a method and a path, such as "GET /api/runs".
	pattern, id, summary string
	right                access.Right
	status               int
	maxBody              int64
}

// handle registers an operation. There is no way to do so without saying which right it needs.
func handle[In, Out any](s *server, r route, handler func(context.Context, *In) (*Out, error)) {
	method, path, _ := strings.Cut(r.pattern, " ")
	op := huma.Operation{
		Method: method, Path: path, OperationID: r.id, Summary: r.summary, DefaultStatus: r.status,
		MaxBodyBytes: r.maxBody, BodyReadTimeout: 5 * time.Minute, Middlewares: huma.Middlewares{s.guard(r.right)},
	}
	if !takesBody[In]() {
		op.Middlewares = append(op.Middlewares, refuseBody)
	}
	if r.right != access.None {
		op.Security = []map[string][]string{{"token": {}}}
		op.Description = "Needs a role that may " + string(r.right) + "."
	}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, s.public(ctx, err)
		}
		return out, nil
	})
}

// body is a response that is only a JSON body.
type body[T any] struct{ Body T }

func reply[T any](value T, err error) (*body[T], error) { return &body[T]{value}, err }

// none is a request without parameters, or a response without a body.
type none = struct{}

// public returns what a client is told of err. The details of a fault go to the gateway's own log.
func (s *server) public(ctx context.Context, err error) *proto.Error {
	if refusal, ok := errors.AsType[*proto.Error](err); ok {
		return refusal
	}
	if ctx.Err() != nil {
		return proto.Errorf(proto.CodeUnavailable, "the gateway is stopping").WithHint("Try again.")
	}
	s.Logger.Error("request failed", "error", err)
	if _, fromJetStream := errors.AsType[jetstream.JetStreamError](err); fromJetStream || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) {
		return proto.Errorf(proto.CodeUnavailable, "the gateway cannot use its store").WithHint("Try again. If this lasts, look at its output and its free disk space.")
	}
	return proto.Errorf(proto.CodeInternal, "the gateway failed").WithHint("Its output says why.")
}

// WriteError answers a request with a refusal.
func WriteError(w http.ResponseWriter, e *proto.Error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.GetStatus())
	_ = json.NewEncoder(w).Encode(e)
}

// huma offers no other way to give its own refusals our shape.
func init() {
	huma.NewError = func(status int, message string, details ...error) huma.StatusError {
		for _, detail := range details {
			message += ": " + detail.Error()
		}
		code := proto.CodeInvalid
		switch {
		case status == http.StatusRequestEntityTooLarge:
			code = proto.CodeTooLarge
		case status >= http.StatusInternalServerError:
			code = proto.CodeInternal
		}
		return proto.Errorf(code, "%.1000s", message).WithHint("/api/openapi.json says what each route takes.")
	}
}

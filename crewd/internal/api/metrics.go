package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

func (s *server) routeMetrics() {
	handle(s, route{pattern: "GET /metrics", id: "getMetrics", summary: "Get metrics in Prometheus's format", right: access.Read},
		func(ctx context.Context, _ *none) (*huma.StreamResponse, error) {
			registry, err := s.measure(ctx)
			return &huma.StreamResponse{Body: func(response huma.Context) {
				r, w := humachi.Unwrap(response)
				promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
			}}, err
		})
}

// measure returns the metrics for one scrape.
func (s *server) measure(ctx context.Context) (*prometheus.Registry, error) {
	status, err := s.Scheduler.Status(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := s.Keeper.Stored(ctx)
	registry := prometheus.NewRegistry()
	registry.MustRegister(append(s.Scheduler.Collectors(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))...)
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Namespace: "axcrew", Name: name, Help: help}, labels)
	}
	gauge("runs_running", "Runs that have not ended.").With(nil).Set(float64(status.RunsRunning))
	gauge("approvals_pending", "Approvals that wait for a person.").With(nil).Set(float64(status.ApprovalsPending))
	gauge("history_bytes", "The size of the log and the objects, as retention counts it.").With(nil).Set(float64(stored))
	devices := gauge("devices", "Paired devices, by status.", "status")
	for _, state := range []proto.DeviceStatus{proto.DeviceOnline, proto.DeviceUnreachable, proto.DeviceOutdated, proto.DeviceDraining, proto.DeviceRevoked} {
		devices.WithLabelValues(string(state)).Set(float64(status.Devices[state]))
	}
	failing := gauge("notifiers_failing", "Notifiers whose latest try failed.").With(nil)
	for _, notifier := range s.notifiers() {
		if notifier.Error != "" {
			failing.Inc()
		}
	}
	return registry, err
}

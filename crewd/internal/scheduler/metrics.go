package scheduler

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/axcrew/axcrew/events"
)

// metrics counts what this scheduler has committed.
type metrics struct {
	events  *prometheus.CounterVec
	commits prometheus.Histogram
}

func newMetrics() metrics {
	m := metrics{
		events: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "axcrew_events_total", Help: "Events committed, by kind."}, []string{"kind"}),
		commits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "axcrew_commit_seconds", Help: "Time taken to write a batch of decisions to the log.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 8),
		}),
	}
	for _, p := range events.Payloads() {
		if !p.Kind().Private() {
			m.events.WithLabelValues(string(p.Kind())) // a rate needs the zero before the first event
		}
	}
	return m
}

func (m metrics) committed(batch []events.Event, took time.Duration) {
	m.commits.Observe(took.Seconds())
	for _, e := range batch {
		if !e.Kind().Private() {
			m.events.WithLabelValues(string(e.Kind())).Inc()
		}
	}
}

// Collectors returns the scheduler's counts.
func (s *Scheduler) Collectors() []prometheus.Collector {
	return []prometheus.Collector{s.metrics.events, s.metrics.commits}
}

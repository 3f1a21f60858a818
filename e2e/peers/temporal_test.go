//go:build linux

package main

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// temporalSettings lift the rate limits, keep the queue in one partition,
// and let the server hand a task to a worker in its reply to that worker.
var temporalSettings = []string{
	"frontend.rps=1000000", "frontend.namespaceRPS=1000000", "frontend.namespaceCount=100000", "history.rps=1000000", "matching.rps=1000000",
	"frontend.persistenceMaxQPS=1000000", "history.persistenceMaxQPS=1000000", "matching.persistenceMaxQPS=1000000",
	`history.cacheNonUserContextLockTimeout="10s"`, "history.transferProcessorMaxPollRPS=10000", "matching.numTaskqueueReadPartitions=1", "matching.numTaskqueueWritePartitions=1",
	"system.enableActivityEagerExecution=true", "system.enableEagerWorkflowStart=true",
}

// temporalBatch is how many tasks of a fan-out share a workflow. In one large workflow they would queue for its lock.
const temporalBatch = 50

func BenchmarkTemporal(b *testing.B) { timeShapes(b, 100, 1000, startTemporal) }

func startTemporal(b *testing.B, s shape, j *job) func() {
	const queue = "bench"
	args := []string{"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--log-level", "error",
		"--db-filename", filepath.Join(b.TempDir(), "db"), "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL"}
	for _, setting := range temporalSettings {
		args = append(args, "--dynamic-config-value", setting)
	}
	var c client.Client
	serve(b, func() (err error) {
		c, err = client.Dial(client.Options{HostPort: "127.0.0.1:7233", Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
		return err
	}, "temporal", args...)
	b.Cleanup(c.Close)

	w := worker.New(c, queue, worker.Options{MaxConcurrentActivityExecutionSize: 1000, MaxConcurrentActivityTaskPollers: 16, DeadlockDetectionTimeout: time.Minute})
	w.RegisterWorkflow(graph)
	w.RegisterActivityWithOptions(func(context.Context) error { return j.do() }, activity.RegisterOptions{Name: "job"})
	must(b, w.Start())
	b.Cleanup(w.Stop)
	execute := func(s shape) {
		each := min(s.n, temporalBatch)
		if s.chain {
			each = s.n
		}
		var runs []client.WorkflowRun
		for range s.n / each {
			run, err := c.ExecuteWorkflow(b.Context(), client.StartWorkflowOptions{TaskQueue: queue, EnableEagerStart: true, WorkflowRunTimeout: 3 * time.Minute}, graph, s.chain, each)
			must(b, err)
			runs = append(runs, run)
		}
		for _, run := range runs {
			must(b, run.Get(b.Context(), nil))
		}
	}
	execute(shape{n: 10}) // The server loads its shard and its queues on first use.
	j.done.Store(0)
	return func() { execute(s) }
}

// graph is the workflow. Local activities would be quicker, but they never leave the workflow's own process.
func graph(ctx workflow.Context, chain bool, n int) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: 10 * time.Second})
	var pending []workflow.Future
	for i := range n {
		pending = append(pending, workflow.ExecuteActivity(ctx, "job"))
		if chain || i == n-1 {
			for _, result := range pending {
				if err := result.Get(ctx, nil); err != nil {
					return err
				}
			}
			pending = nil
		}
	}
	return nil
}

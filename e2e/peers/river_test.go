//go:build linux

package main

import (
	"context"
	"log/slog"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// A link is a job that has Left more behind it. River's own graphs are not in its free edition.
type link struct{ Left int }

func (link) Kind() string { return "link" }

func BenchmarkRiver(b *testing.B) { timeShapes(b, 1000, 10_000, startRiver) }

func startRiver(b *testing.B, s shape, j *job) func() {
	ctx, pool := b.Context(), startPostgres(b)
	driver := riverpgxv5.New(pool)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	must(b, err)
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	must(b, err)

	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[link]) error {
		err := j.do()
		if err == nil && job.Args.Left > 0 {
			// The next job does not wait for this one's result to be stored, which is River at its quickest.
			_, err = river.ClientFromContext[pgx.Tx](ctx).Insert(ctx, link{job.Args.Left - 1}, nil)
		}
		return err
	}))
	client, err := river.NewClient(driver, &river.Config{
		Workers:           workers,
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1000}},
		FetchCooldown:     time.Millisecond,
		FetchPollInterval: time.Millisecond,
		MaxAttempts:       1,
	})
	must(b, err)
	ended, _ := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: s.n, Kinds: []river.EventKind{river.EventKindJobCompleted, river.EventKindJobFailed}})
	must(b, client.Start(context.WithoutCancel(ctx)))
	b.Cleanup(func() {
		ctx := context.WithoutCancel(ctx)
		must(b, client.Stop(ctx))
		var completed int64
		must(b, pool.QueryRow(ctx, "SELECT count(*) FROM river_job WHERE state = 'completed'").Scan(&completed))
		equal(b, "jobs stored as completed", completed, j.done.Load())
	})

	jobs := []river.InsertManyParams{{Args: link{s.n - 1}}}
	if !s.chain {
		jobs = make([]river.InsertManyParams, s.n)
		for i := range jobs {
			jobs[i].Args = link{}
		}
	}
	return func() {
		_, err := client.InsertManyFast(ctx, jobs)
		must(b, err)
		for range s.n {
			equal(b, "a job's end", (<-ended).Kind, river.EventKindJobCompleted)
		}
	}
}

func startPostgres(b *testing.B) *pgxpool.Pool {
	dir := filepath.Join(b.TempDir(), "data")
	run(b, exec.Command(installed(b, ".servers/bin/initdb"), "--username=bench", "--auth=trust", "--locale=C", "--encoding=UTF8", dir))
	pool, err := pgxpool.New(b.Context(), "postgres://bench@127.0.0.1/postgres?sslmode=disable&pool_max_conns=16")
	must(b, err)
	serve(b, func() error { return pool.Ping(b.Context()) }, "postgres", "-D", dir, "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=",
		"-c", "fsync=on", "-c", "synchronous_commit=on", "-c", "shared_buffers=512MB", "-c", "jit=off")
	b.Cleanup(pool.Close)
	return pool
}

package gateway

import (
	"context"
	"errors"
	"slices"
)

// lifetime owns things that stop together, the last to start first.
type lifetime struct{ closers []func() error }

func (l *lifetime) onClose(closer func() error) { l.closers = append(l.closers, closer) }

// spawn runs work until the lifetime ends, which then waits for it. It returns work's context.
func (l *lifetime) spawn(work func(context.Context)) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	l.onClose(func() error {
		cancel()
		<-done
		return nil
	})
	return ctx
}

// end stops everything. The lifetime can then be used afresh.
func (l *lifetime) end() (err error) {
	for _, closer := range slices.Backward(l.closers) {
		err = errors.Join(err, closer())
	}
	l.closers = nil
	return err
}

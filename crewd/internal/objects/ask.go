package objects

import (
	"context"
	"errors"
	"time"
)

// ask repeats a read that gets no answer, waiting longer each time. One that is
// made while the stream elects its leader is dropped, however soon the election ends.
func ask[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	for wait := time.Second; ; wait *= 2 {
		try, cancel := context.WithTimeout(ctx, wait)
		value, err := read(try)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil || wait > requestTimeout {
			return value, err
		}
	}
}

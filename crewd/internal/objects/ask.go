package objects

import (
	"context"
	"errors"
	"time"
)

// ask repeats a read that gets no answer, with ever more patience. One that is
// made while the stream elects its leader is dropped, however soon the election ends.
func ask[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	for wait := time.Second; ; wait *= 2 {
		try, cancel := context.WithTimeout(ctx, wait)
		value, err := read(try)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil || wait > patience {
			return value, err
		}
	}
}

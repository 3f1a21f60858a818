package objects

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestReadThatWasDroppedIsSoonMadeAgainButNotForEver(t *testing.T) {
	for dropped, want := range map[int]time.Duration{0: 0, 2: 3 * time.Second, 100: 31 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			began, reads := time.Now(), 0
			_, err := ask(t.Context(), func(ctx context.Context) (int, error) {
				if reads++; reads <= dropped {
					<-ctx.Done()
				}
				return 0, ctx.Err()
			})
			if took := time.Since(began); took != want || (err != nil) != (dropped == 100) {
				t.Errorf("with %d dropped it took %s (%v), want %s", dropped, took, err, want)
			}
		})
	}
}

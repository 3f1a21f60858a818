package attempt

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCountdownStandsStillWhileAnythingPausesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, expired := time.Now(), make(chan time.Time)
		c := startCountdown(time.Minute, func() { expired <- time.Now() })
		time.Sleep(20 * time.Second)
		first, second := c.pause(), c.pause()
		time.Sleep(time.Hour)
		first()
		time.Sleep(time.Hour)
		second()
		if took := (<-expired).Sub(began); took != 2*time.Hour+time.Minute {
			t.Errorf("it expired after %s", took)
		}
	})
}

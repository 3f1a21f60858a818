package device

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestToolCallsWaitForTheGatewayOnlyAfterSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &daemon{contact: contact{renewed: make(chan struct{})}}
		d.renewContact(time.Now())
		time.Sleep(8 * time.Hour) // cut off, but awake: both clocks move
		if err := d.confirm(t.Context()); err != nil {
			t.Fatal(err)
		}

		d.contact.wall = d.contact.wall.Add(-8 * time.Hour) // asleep: only the wall clock moves
		confirmed := make(chan error, 1)
		go func() { confirmed <- d.confirm(t.Context()) }()
		if synctest.Wait(); len(confirmed) > 0 {
			t.Fatal("the call went ahead before the gateway had answered")
		}
		d.renewContact(time.Now())
		if err := <-confirmed; err != nil {
			t.Fatal(err)
		}
	})
}

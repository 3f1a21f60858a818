package crew

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func runningAgent(t *testing.T) (m *machine, steer func(string) error) {
	m = newWorld(t).pair("laptop", nil)
	id := m.submit(proto.TaskSpec{Name: "agent", Prompt: "x"})
	m.sync(1)
	return m, func(text string) error {
		return m.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Steer("agent", text, admin, now) })
	}
}

func TestLongOrdersArriveWholeInRepliesThatFitTheLink(t *testing.T) {
	m, steer := runningAgent(t)
	var sent []string
	for i := range 130 {
		sent = append(sent, fmt.Sprint(i, strings.Repeat("<", 65000)))
		same(t, steer(sent[i]), nil)
	}
	var order proto.Order
	for n := 0; len(order.Steering) < len(sent) && n < 1000; n++ {
		if n == 3 {
			m.send(false, 0, nil) // its reply is lost, so a hello follows
		}
		reply := m.send(n == 3, 0, nil)
		data, _ := json.Marshal(reply)
		same(t, len(data) < proto.MaxLinkMessage/8, true)
		order = reply.Orders[0].After(order)
	}
	same(t, slices.Equal(order.Steering, sent), true)
}

func TestSteeringIsReadOrRefused(t *testing.T) {
	m, steer := runningAgent(t)
	finish := func(read int) bool {
		m.sync(0, m.about("agent", proto.Report{Finish: &proto.Finish{Read: &read}}))
		return m.orders[0].Finished
	}
	same(t, steer("late"), nil)
	same(t, finish(0), false)
	same(t, finish(1), true)
	same(t, proto.CodeOf(steer("too late")), proto.CodeConflict)
	m.checkReplay()
}

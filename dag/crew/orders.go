package crew

import "github.com/axcrew/axcrew/proto"

// ordersBudget is the people's text after which a reply's orders are full. With one more
// entry of the greatest size, all of it escaped, they still fit the link beside the assignments.
const ordersBudget = 64 << 10

// orders tells a device where its attempts stand. What is too long for one reply follows in the next.
func (c *Crew) orders(d *device) []proto.Order {
	var orders []proto.Order
	room := ordersBudget
	for _, id := range inOrder(d.uninformed) {
		order, whole := c.orderFor(d, id), true
		if h := d.holds[id]; h != nil {
			order, whole = h.news(order, &room)
		}
		orders = append(orders, order)
		if whole {
			delete(d.uninformed, id)
		}
	}
	if len(d.uninformed) > 0 {
		c.wake(d)
	}
	return orders
}

// news cuts an order down to what its device has not been told, and there is room for. It reports whether that is all.
func (h *hold) news(order proto.Order, room *int) (_ proto.Order, whole bool) {
	all := proto.Told{Resolutions: len(order.Resolutions), Steering: len(order.Steering), Gathered: len(order.Gathered)}
	order.Skipped = h.told
	order.Resolutions = takeWithin(order.Resolutions[h.told.Resolutions:], room, func(r proto.Resolution) int { return len(r.Reason) + len(r.Text) })
	order.Steering = takeWithin(order.Steering[h.told.Steering:], room, func(text string) int { return len(text) })
	order.Gathered = takeWithin(order.Gathered[h.told.Gathered:], room, proto.Gathered.Size)
	h.told.Gathered += len(order.Gathered)
	h.told.Resolutions += len(order.Resolutions)
	h.told.Steering += len(order.Steering)
	return order, h.told == all
}

// takeWithin takes entries for as long as any room is left.
func takeWithin[T any](entries []T, room *int, size func(T) int) []T {
	const overhead = 256
	n := 0
	for ; n < len(entries) && *room > 0; n++ {
		*room -= overhead + size(entries[n])
	}
	return entries[:n]
}

func (c *Crew) orderFor(d *device, id proto.AttemptID) proto.Order {
	if r := c.Run(id.Run); r != nil {
		return r.Order(id, d.id)
	}
	return proto.Order{Attempt: id, Stop: proto.CauseCancelled}
}

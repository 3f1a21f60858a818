package quota

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Item is something of a run that has ended, or a source that only such runs used.
type Item struct {
	Owner   string
	Holder  proto.TokenID
	Class   Class
	Bytes   int64
	EndedAt time.Time
}

// Evict chooses what must go for the items to fit a budget: whatever exceeds
// it alone, and then again and again the oldest of the token that holds most.
// Nothing is chosen that could stay once the others have gone. It returns them in the order of their choosing.
func Evict(items []Item, budget int64) []Item {
	var chosen []Item
	queues, held, total := map[proto.TokenID][]Item{}, map[proto.TokenID]int64{}, int64(0)
	for _, item := range slices.SortedFunc(slices.Values(items), firstToGo) {
		if item.Bytes > budget {
			chosen = append(chosen, item)
		} else if item.Bytes > 0 {
			queues[item.Holder] = append(queues[item.Holder], item)
			held[item.Holder] += item.Bytes
			total += item.Bytes
		}
	}
	for holders := slices.Sorted(maps.Keys(held)); total > budget; {
		largest := slices.MaxFunc(holders, func(a, b proto.TokenID) int { return cmp.Compare(held[a], held[b]) })
		item := queues[largest][0]
		chosen, queues[largest] = append(chosen, item), queues[largest][1:]
		held[largest] -= item.Bytes
		total -= item.Bytes
	}
	var evicted []Item
	for _, item := range slices.Backward(chosen) {
		if total+item.Bytes <= budget {
			total += item.Bytes
		} else {
			evicted = append(evicted, item)
		}
	}
	slices.Reverse(evicted)
	return evicted
}

// firstToGo puts older items first, and of one run its log, its source and then its artifacts.
func firstToGo(a, b Item) int {
	return cmp.Or(a.EndedAt.Compare(b.EndedAt), cmp.Compare(b.Class, a.Class), cmp.Compare(a.Owner, b.Owner))
}

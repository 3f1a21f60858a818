//go:build linux && long

package e2e_test

import (
	"fmt"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

func TestGatewayOutlivesTheKillingOfAllNodesAtEveryStepOfGrowing(t *testing.T) {
	try := func(size int, steps map[string]growthStep) {
		for name, step := range steps {
			t.Run(fmt.Sprintf("%d to %d/%s", size, size+1, name), func(t *testing.T) {
				t.Parallel()
				killAllWhileGrowing(t, size, step)
			})
		}
	}
	try(1, map[string]growthStep{
		"copying":     firstSays("copying the data"),
		"copied":      firstSays("both nodes have the data"),
		"just formed": firstSays("waiting for a majority"),
		"first chunk": newcomerHas("jetstream/LOG/streams/OBJECTS/msgs/*.blk"),
	})
	for size := 1; size < 5; size++ {
		try(size, map[string]growthStep{
			"admitted":     newcomerHas("members.json"),
			"in the group": newcomerHas("jetstream/SYS/_js_/_meta_/msgs/*.blk"),
			"has a log":    newcomerHas("jetstream/SYS/_js_/S-*"),
			"has a stream": newcomerHas("jetstream/LOG/streams/LOG/msgs/*.blk"),
			"serves":       func(_ *testing.T, _, newcomer *crewtest.Crew) { newcomer.Gateway.AwaitSaid("The gateway is up") },
		})
	}
}

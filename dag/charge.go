package dag

import (
	"cmp"
	"slices"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// charge counts what an attempt has spent since it last said.
func (r *Run) charge(t *task, total proto.Spent, at time.Time) {
	more := total.Minus(t.live.usage)
	t.live.usage, t.usage, r.usage, r.spent = total.Usage, t.usage.Plus(more), r.usage.Plus(more), r.spent.Plus(more)
	if more == (proto.Usage{}) {
		return
	}
	period, model := at.Truncate(proto.ChargePeriod), proto.Glance(cmp.Or(total.Model, t.spec.Agent))
	for i := len(r.charges) - 1; i >= 0 && !r.charges[i].At.Before(period); i-- {
		if c := &r.charges[i]; c.Model == model { // a later period stands for this one, if the clock was set back
			c.Usage = c.Usage.Plus(more)
			return
		}
	}
	if last := len(r.charges) - 1; last >= 0 && r.charges[last].At.After(period) {
		period = r.charges[last].At
	}
	r.charges = append(r.charges, proto.Charge{At: period, Model: model, Usage: more})
}

// Charges returns what the run has spent, by time and by model. No two have both in common.
func (r *Run) Charges() []proto.Charge { return slices.Clone(r.charges) }

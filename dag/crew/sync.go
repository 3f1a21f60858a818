package crew

import (
	"reflect"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// contact is the state of the conversation with a device.
type contact struct {
	// greeted is whether the device's hello still holds.
	greeted bool
	serial  proto.Serial
	// outdated is whether its last hello was too old for the link, and lacks has the features that it did not name.
	outdated bool
	lacks    []proto.Feature
	// lastDaemon is the process that last spoke for the device, and connected whether no connection has closed since.
	lastDaemon string
	connected  bool
	// rivals has the other daemons that have asked to, and whether lastDaemon has been heard from since.
	rivals map[string]bool
	// free is how many slots the device had left after its last claim.
	free int
	// unsent has attempts whose assignments were lost on the way to the device.
	unsent []proto.AttemptID
	// uninformed has attempts about which the device should get an order.
	uninformed map[proto.AttemptID]bool
}

// Sync takes a device's reports, and answers its claim.
func (c *Crew) Sync(id proto.DeviceID, sync proto.Sync) proto.SyncReply {
	d := c.byID[id]
	if err := admit(d, sync); err != nil {
		return proto.SyncReply{Error: err}
	}
	if err := c.checkVersion(d, sync.Hello); err != nil {
		return proto.SyncReply{Error: err}
	}
	if err := c.checkRival(d, sync.Daemon); err != nil {
		return proto.SyncReply{Error: err}
	}
	if sync.Serial <= d.serial && sync.Daemon == d.lastDaemon {
		return proto.SyncReply{Error: proto.Errorf(proto.CodeConflict, "a later request from this device has already arrived")}
	}
	if sync.Hello == nil && (!d.greeted || sync.Daemon != d.lastDaemon) {
		return proto.SyncReply{NeedHello: true}
	}
	d.serial, d.lastDaemon, d.connected = sync.Serial, sync.Daemon, true
	for rival := range d.rivals {
		d.rivals[rival] = true
	}
	if !d.answerBy.IsZero() {
		c.reconsider(d) // the device may not take all that it was woken for
	}
	c.markOnline(d)
	if sync.Hello != nil {
		c.greet(d, sync.Hello)
	}
	for _, report := range sync.Reports {
		if r := c.Run(report.Attempt.Run); r != nil {
			c.record(r, r.Report(id, report, c.now))
		}
		if report.Base != nil || report.Push != nil || report.Finish != nil && report.Finish.Read != nil {
			d.uninformed[report.Attempt] = true // it waits for the answer
		}
	}
	reply := proto.SyncReply{Orders: c.orders(d)}
	if sync.Leaving {
		c.markUnreachable(d)
		return reply
	}
	d.free = sync.Free
	reply.Assignments = c.assign(d)
	return reply
}

func admit(d *device, sync proto.Sync) *proto.Error {
	switch {
	case d == nil || d.revoked:
		return proto.Errorf(proto.CodeUnauthorized, "this device has been revoked").
			WithHint("Run ax crew unpair, then pair again with a new code.")
	case sync.Hello != nil:
		if err := sync.Hello.Labels.Check(); err != nil {
			return proto.Errorf(proto.CodeInvalid, "%v", err).WithHint("Correct crew.labels in the device's config.yaml.")
		}
	}
	return nil
}

// checkRival keeps two copies of a device from both acting as it. The one that
// is in touch keeps the identity; the other waits until that is certain, and is then sent away.
func (c *Crew) checkRival(d *device, daemon string) *proto.Error {
	const maxRivals = 16
	switch {
	case d.rivals[daemon] && d.online:
		return proto.Errorf(proto.CodeGone, "another machine is connected as this device: one of the two is a copy").
			WithHint("Run ax crew unpair here, then pair with a new code.")
	case daemon == d.lastDaemon:
		return nil
	case !d.online || !d.connected:
		d.rivals = nil
		return nil
	}
	if d.rivals == nil || len(d.rivals) == maxRivals {
		d.rivals = map[string]bool{}
	}
	d.rivals[daemon] = false
	c.wake(d)
	return proto.Errorf(proto.CodeUnavailable, "the gateway is checking whether this device's earlier daemon is still there")
}

// greet compares what the device holds with what is bound to it.
func (c *Crew) greet(d *device, hello *proto.Hello) {
	if d.described.Journal != "" && hello.Journal != d.described.Journal {
		c.abandonAll(d, proto.CauseUnknown, "outcome unknown: "+d.paired.Name+" has lost its journal, or is now a copy")
	}
	described := events.DeviceDescribed{Journal: hello.Journal, Labels: hello.Labels, Offer: hello.Offer}
	if !reflect.DeepEqual(described, d.described) {
		c.emit(d.id, described)
	}
	d.greeted, d.outdated, d.unsent = true, false, nil
	c.learnFeatures(d, hello.Features)
	clear(d.uninformed)
	for _, id := range hello.Holding {
		d.uninformed[id] = true
	}
	for _, id := range inOrder(d.holds) {
		d.holds[id].told = proto.Told{}
		switch r := c.Run(id.Run); {
		case d.uninformed[id]:
		case r.Doubted(id.Task):
			c.record(r, r.Abandon(id, d.id, events.TaskStopping{Cause: proto.CauseUnknown, Reason: dag.RestoredReason}, c.now))
		default:
			d.unsent = append(d.unsent, id)
		}
	}
}

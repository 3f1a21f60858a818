package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/kept"
	"github.com/axcrew/axcrew/agentd/internal/device/transfer"
	"github.com/axcrew/axcrew/proto"
)

// keep leaves the workspace on the device, and says where. Unless a sandbox still has it in use, git then works there.
func (ws *Workspace) keep(reason string, inUse bool) *proto.Kept {
	ws.kept = true
	if kept.Keep(ws.dir) != nil {
		ws.device.MakeRoom()
		_ = kept.Keep(ws.dir)
	}
	if !inUse {
		for n, c := range ws.checkouts {
			c.borrowAt(kept.Link(c.cache.Objects(), filepath.Join(ws.dir, historyDir, strconv.Itoa(n))), c.cache.Objects())
		}
	}
	removed, _ := kept.Sweep(ws.device.Dir, time.Now(), kept.Room(ws.device.Dir))
	if own := slices.DeleteFunc(removed, func(name string) bool { return !strings.HasPrefix(name, ws.dir) }); len(own) > 0 {
		reason += fmt.Sprintf(". There was no room to keep its largest files, such as %s", filepath.Base(own[0]))
	}
	return &proto.Kept{
		Reason: ws.reporter.Reason(reason), Device: ws.device.Name,
		Path: ws.layout.onDevice(ws.AgentFolder()), Until: time.Now().Add(kept.For).UTC().Truncate(time.Second),
	}
}

// KeepAll is in place of [Workspace.Deliver], for a workspace that cannot be used. It fails only if ctx ends, and may then be repeated.
func (ws *Workspace) KeepAll(ctx context.Context, reason string) (*proto.Kept, error) {
	work := proto.Work{Kept: ws.keep(reason, false)}
	return work.Kept, ws.startTelling(ctx, work)
}

// startTelling tries for a while to send a record that says where work is kept. The result says so too, but that of a
// replaced attempt is ignored. It fails only if ctx ends.
func (ws *Workspace) startTelling(ctx context.Context, work proto.Work) error {
	ws.untold = &work
	if ws.retry(ctx, func() error { return ws.TellKept(ctx) }) == nil {
		return nil
	}
	return ctx.Err()
}

// TellKept sends that record, unless the gateway has it. If it is refused, it sends one that says only where the work is.
func (ws *Workspace) TellKept(ctx context.Context) (err error) {
	if ws.untold == nil || ws.Handover == nil {
		return nil
	}
	for _, work := range []proto.Work{*ws.untold, {Kept: ws.untold.Kept}} {
		data, _ := json.Marshal(work)
		if err = ws.putRecord(ctx, data); !transfer.IsRefusal(err) {
			break
		}
	}
	if err == nil {
		ws.untold = nil
	}
	return err
}

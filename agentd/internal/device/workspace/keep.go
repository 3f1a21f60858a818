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
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

// Keep leaves the workspace on the device, and says where. Unless a sandbox still has it in use, git then works there.
func (ws *Workspace) Keep(reason string, inUse bool) *proto.Kept {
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

// TellKept sends the gateway a record that says where work is kept, or if that is refused, one that says nothing else. A result cannot be
// relied on to say so, since that of a replaced attempt is ignored. It tries until the gateway accepts or refuses, and fails only if ctx ends.
func (ws *Workspace) TellKept(ctx context.Context, work proto.Work) error {
	records := []proto.Work{work, {Kept: work.Kept}}
	for pause := firstPause; ws.Handover != nil && len(records) > 0; pause = min(2*pause, lastPause) {
		data, _ := json.Marshal(records[0])
		switch err := ws.putRecord(ctx, data); {
		case err == nil:
			return nil
		case isRefusal(err):
			records = records[1:]
		case !sleep.For(ctx, pause):
			return ctx.Err()
		}
	}
	return nil
}

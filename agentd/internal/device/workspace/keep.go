package workspace

import (
	"bytes"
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

// TellKept adds to the gateway's record of the attempt where its work is kept. A result cannot be relied on
// to say so, since that of a replaced attempt is ignored. It tries until the gateway accepts or refuses, and fails only if ctx ends.
func (ws *Workspace) TellKept(ctx context.Context, where *proto.Kept) error {
	for pause := firstPause; ws.Handover != nil; pause = min(2*pause, lastPause) {
		if err := ws.addToRecord(ctx, where); err == nil || isRefusal(err) {
			break
		}
		if !sleep.For(ctx, pause) {
			return ctx.Err()
		}
	}
	return nil
}

func (ws *Workspace) addToRecord(ctx context.Context, where *proto.Kept) error {
	data, err := ws.gateway().Bytes(ctx, proto.ObjectWork, ws.Attempt.WorkName())
	if err != nil && proto.CodeOf(err) != proto.CodeNotFound {
		return err
	}
	var work proto.Work
	_ = json.Unmarshal(data, &work) // there may be none yet
	work.Kept = where
	data, _ = json.Marshal(work)
	_, err = ws.gateway().Put(ctx, proto.ObjectWork, ws.Attempt.WorkName(), bytes.NewReader(data))
	return err
}

package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/kept"
	"github.com/axcrew/axcrew/proto"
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

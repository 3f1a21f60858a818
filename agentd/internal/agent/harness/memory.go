package harness

import (
	"context"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/memory"
	"github.com/axcrew/axcrew/agentd/internal/agent/skill"
)

// maxRecalled bounds what memory adds to a prompt, in bytes.
const maxRecalled = 3000

// Memory returns what is remembered in dir, and in a session if one is named. It is the caller's to close.
func Memory(c config.Config, dir, session string) memory.View {
	return memoryOf(c, folderMemories(dir), session)
}

// memoryOf takes the first owner for the default scope.
func memoryOf(c config.Config, owners []memory.Owner, session string) memory.View {
	v := memory.View{Store: memory.In(c.Home), Owners: owners}
	if session != "" {
		v.Owners = append(v.Owners, memory.Owner{Scope: memory.Session, Name: session})
	}
	return v
}

// briefing tells the model of the skills and the facts that suit a prompt, in about room bytes.
func (h *Harness) briefing(skills skill.Set, room int) func(context.Context, string) string {
	return func(ctx context.Context, prompt string) string {
		facts, err := h.memory.Recall(ctx, prompt)
		if err != nil {
			h.Notice("memory was left out: " + err.Error())
		}
		recalled := memory.Summary(facts, min(room/2, maxRecalled))
		if recalled != "" {
			recalled = "From your memory, which may be out of date:\n" + recalled
		}
		return strings.TrimSpace(recalled + skills.Route(prompt, max(room-len(recalled), 0)))
	}
}

package skill

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

type params struct {
	Name  string `json:"name,omitempty" jsonschema:"The skill to load"`
	File  string `json:"file,omitempty" jsonschema:"One of its files, to read in place of its instructions"`
	Query string `json:"query,omitempty" jsonschema:"Words to search the skills for, in place of a name"`
}

// Tool returns "skill". Its description lists the skills, if that takes at most
// room bytes. Files in the workspace are read under the same rules as any other.
func (set Set) Tool(workspace tool.Workspace, room int) tool.Tool {
	description := "Load a skill: the user's instructions for one kind of work. Do so before you begin such work."
	var list strings.Builder
	for i, s := range set {
		if !s.Manual && list.Len() <= room {
			list.WriteString(set[i : i+1].describe())
		}
	}
	if list.Len() <= room {
		description += " The skills:\n" + list.String()
	} else {
		description += fmt.Sprintf(" There are %d; find them with a query.", len(set))
	}
	return tool.New("skill", description, func(p params) (tool.Plan, error) {
		plan := tool.Plan{Title: "Skill: " + cmp.Or(p.Name, p.Query), Kind: acp.Read, Effects: tool.Effects{Scope: tool.Listed}, Repeatable: true}
		read := func() (string, error) { return set.search(p.Query), nil }
		if p.Name != "" {
			i := slices.IndexFunc(set, func(s Skill) bool { return s.Name == p.Name })
			if i < 0 {
				return plan, fmt.Errorf("there is no skill %q. %s", p.Name, set.search(p.Name))
			}
			s := set[i]
			read = func() (string, error) { return s.Instructions("(see the user's request)") }
			if p.File != "" {
				name := path.Clean(p.File)
				read = func() (string, error) { return s.home.read(name) }
				if at, err := workspace.Resolve(path.Join(s.home.Shown, name)); err == nil && s.home.Shown != "" {
					plan.Subject, plan.Needs = at.Real, []permission.Need{at.Need(permission.Read)}
				}
			}
		}
		plan.Run = func(context.Context, tool.Env) (tool.Result, error) {
			text, err := read()
			return tool.Result{Text: text}, err
		}
		return plan, nil
	})
}

func (set Set) search(query string) string {
	var found Set
	for _, h := range set.rank(query) {
		found = append(found, *h.Skill)
	}
	return cmp.Or(found.describe(), "No skill matches.")
}

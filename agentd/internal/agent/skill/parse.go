package skill

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const maxName, maxDescription = 128, 4096

var (
	errNoFrontMatter = errors.New("it does not begin with a line of ---")
	errNoDescription = errors.New("it has no description")
)

// parse splits a SKILL.md. People write its front matter as if it were looser
// than YAML, and other agents accept that, so each key is read on its own.
func parse(text string) (s Skill, body string, err error) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return s, "", errNoFrontMatter
	}
	values, key := map[string]string{}, ""
	for {
		if rest == "" {
			return s, "", errors.New("its front matter does not end with a line of ---")
		}
		var line string
		if line, rest, _ = strings.Cut(rest, "\n"); strings.TrimRight(line, " \t\r") == "---" {
			break
		}
		if name, value, ok := strings.Cut(line, ":"); ok && name != "" && !strings.ContainsAny(strings.TrimRight(name, " "), " \t#") {
			key = strings.Trim(name, ` "'`)
			values[key] = value
		} else if !strings.HasPrefix(line, "#") && len(values[key]) < maxDescription {
			values[key] += "\n" + line
		}
	}
	name, _, _ := strings.Cut(values["name"], " #")
	s.Name, s.Description = tool.Head(scalar(name), maxName), tool.Head(scalar(values["description"]), maxDescription)
	s.Manual = strings.HasPrefix(strings.ToLower(scalar(values["disable-model-invocation"])), "true")
	if s.Description == "" {
		return s, strings.TrimSpace(rest), errNoDescription
	}
	return s, strings.TrimSpace(rest), nil
}

// scalar returns a value on one line. One that YAML cannot read is taken as typed.
func scalar(value string) string {
	if value = strings.TrimSpace(value); strings.IndexAny(value, `"'|>`) == 0 {
		var entry struct{ Value string }
		if yaml.Unmarshal([]byte("value: "+value), &entry) == nil {
			value = entry.Value
		}
	}
	return strings.Join(strings.Fields(value), " ")
}

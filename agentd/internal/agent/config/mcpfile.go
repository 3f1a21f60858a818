package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// MCPFile is where a project lists its MCP servers for any agent.
const MCPFile = ".mcp.json"

const (
	// maxRemarks keeps a file of something else entirely from filling the screen.
	maxRemarks = 20
	// maxBrackets bounds how deep the parser recurses.
	maxBrackets = 20_000
)

// decodeMCP reads the servers under "servers" and "mcpServers" or, if the file
// has neither, at its top. Only a file that is not JSON at all is an error.
func (p *Project) decodeMCP(text string) error {
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return mistake("%s: it is limited to %d lists and objects", p.Path(), maxBrackets)
	}
	// Only here is a plugin's folder the project's. In the user's settings it must not lead to code that nobody has trusted.
	text = strings.ReplaceAll(text, "${CLAUDE_PLUGIN_ROOT", "${workspaceFolder")
	doc, err := hujson.Parse([]byte(text + "\n")) // A comment needs its line's end.
	if err != nil {
		if _, err := hujson.Parse([]byte(text + "\n{}")); err == nil {
			return nil // It has only space and comments.
		}
		return mistake("%s: %s", p.Path(), strings.TrimPrefix(err.Error(), "hujson: "))
	}
	doc.Standardize()
	top, ok := doc.Value.(*hujson.Object)
	if !ok {
		return mistake(`%s: expected an object, as in {"mcpServers": {...}}`, p.Path())
	}
	remark := func(at hujson.Value, format string, args ...any) {
		if len(p.Remarks) < maxRemarks {
			p.Remarks = append(p.Remarks, fmt.Sprintf("%s:%d: %s", p.Path(), 1+strings.Count(text[:at.StartOffset], "\n"), fmt.Sprintf(format, args...)))
		} else if len(p.Remarks) == maxRemarks {
			p.Remarks = append(p.Remarks, p.Path()+" has more mistakes: `ax mcp list` shows the servers that are left")
		}
	}
	p.settings.MCPServers = map[string]MCPServer{}
	for _, m := range serverEntries(top, remark) {
		var e mcpEntry
		if s, err := e.decode(m.Value); err != nil {
			remark(m.Name, "the MCP server %q was left out: %v", memberName(m), err)
		} else if p.settings.MCPServers[memberName(m)] = s; e.EnvFile+e.HeadersHelper != "" && !s.Disabled {
			remark(m.Name, "the MCP server %q may lack a secret: ax uses no envFile or headersHelper; put ${NAME} in env or headers", memberName(m))
		}
	}
	return nil
}

func memberName(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

func serverEntries(top *hujson.Object, remark func(hujson.Value, string, ...any)) (entries []hujson.ObjectMember) {
	wrapped := false
	for _, m := range top.Members {
		if name := strings.ToLower(memberName(m)); name != "mcpservers" && name != "servers" {
			continue
		}
		wrapped = true
		if list, ok := m.Value.Value.(*hujson.Object); ok {
			entries = append(entries, list.Members...)
		} else if m.Value.Value.Kind() != 'n' {
			remark(m.Name, `%q was left out: expected servers by name, as in {"NAME": {"command": ...}}`, memberName(m))
		}
	}
	if !wrapped {
		entries = top.Members
	}
	// Those with such names are notes, where JSON may have no comments.
	return slices.DeleteFunc(entries, func(m hujson.ObjectMember) bool {
		return m.Value.Value.Kind() != '{' && (strings.IndexAny(memberName(m), "$_/") == 0 || memberName(m) == "inputs")
	})
}

// An mcpEntry is a server in any agent's spelling. Keys that only other agents know are passed over.
type mcpEntry struct {
	MCPServer
	Args                   []looseText           `json:"args"`
	Env                    map[string]*looseText `json:"env"`
	Headers                map[string]*looseText `json:"headers"`
	HTTPURL, ServerURL     string
	Enabled                *bool
	EnvFile, HeadersHelper string
}

func (e *mcpEntry) decode(v hujson.Value) (MCPServer, error) {
	if v.Value.Kind() != '{' {
		return MCPServer{}, errors.New(`expected an object, as in {"command": ...}`)
	}
	err := json.Unmarshal(v.Pack(), e)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", strings.TrimPrefix(wrong.Field, "MCPServer."), wrong.Value)
	}
	s := e.MCPServer
	s.URL, s.Disabled = cmp.Or(s.URL, e.HTTPURL, e.ServerURL), s.Disabled || (e.Enabled != nil && !*e.Enabled)
	s.Env, s.Headers = plainTexts(e.Env), plainTexts(e.Headers)
	for _, arg := range e.Args {
		s.Args = append(s.Args, string(arg))
	}
	return s, cmp.Or(err, s.Validate())
}

// looseText is a string, or a number or a boolean as it was typed.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if bytes.ContainsAny(data[:1], `"[{`) {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = looseText(data)
	return nil
}

// plainTexts leaves out the values that are null.
func plainTexts(loose map[string]*looseText) map[string]string {
	plain := map[string]string{}
	for name, value := range loose {
		if value != nil {
			plain[name] = string(*value)
		}
	}
	return plain
}

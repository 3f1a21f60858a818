//go:build linux || darwin

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

// An editor talks to `ax acp`, and checks all that it hears against the protocol's schema.
type editor struct {
	*user
	stdin  io.WriteCloser
	lines  *bufio.Scanner
	stop   func()
	schema *jsonschema.Schema
	sent   []string
	// heard holds the updates since the last request, and choice answers a permission request, if it is set.
	heard, choice string
}

type rpc struct {
	ID             json.RawMessage
	Method         string
	Params, Result json.RawMessage
	Error          *struct {
		Code    int
		Message string
	}
}

var responses = map[string]string{
	"initialize": "InitializeResponse", "session/new": "NewSessionResponse", "session/load": "LoadSessionResponse",
	"session/resume": "ResumeSessionResponse", "session/prompt": "PromptResponse", "session/close": "CloseSessionResponse",
}

func (u *user) editor(flags ...string) *editor {
	e := &editor{user: u}
	sdk, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output()
	u.must(err)
	schema := (&user{dir: filepath.Join(strings.TrimSpace(string(sdk)), "schema")}).file("schema.json")
	u.must(json.Unmarshal([]byte(schema), &e.schema))
	cmd := u.command(append([]string{"acp"}, flags...)...)
	cmd.Stderr = u.Output()
	e.stdin, err = cmd.StdinPipe()
	u.must(err)
	out, err := cmd.StdoutPipe()
	u.must(err)
	u.must(cmd.Start())
	e.lines, e.stop = bufio.NewScanner(out), func() { u.must(e.stdin.Close()); u.must(cmd.Wait()) }
	e.call("initialize", `{"protocolVersion":1}`)
	return e
}

func (e *editor) write(format string, args ...any) {
	_, err := fmt.Fprintf(e.stdin, `{"jsonrpc":"2.0",`+format+"}\n", args...)
	e.must(err)
}

func (e *editor) conforms(name string, message json.RawMessage) {
	e.Helper()
	schema, err := (&jsonschema.Schema{Ref: "#/$defs/" + name, Defs: e.schema.Defs}).Resolve(nil)
	e.must(err)
	var value any
	e.must(json.Unmarshal(message, &value))
	if err := schema.Validate(value); err != nil {
		e.Errorf("%s is no %s: %v", message, name, err)
	}
}

func (e *editor) send(method, params string) {
	e.write(`"id":%d,"method":%q,"params":%s`, len(e.sent), method, params)
	e.sent, e.heard = append(e.sent, method), ""
}

// next returns the next response, or the next permission request if there is no choice.
func (e *editor) next() string {
	e.Helper()
	for e.lines.Scan() {
		var r rpc
		e.must(json.Unmarshal(e.lines.Bytes(), &r))
		switch {
		case r.Method == "session/update":
			e.conforms("SessionNotification", r.Params)
			e.heard += string(r.Params) + "\n"
		case r.Method == "session/request_permission":
			e.conforms("RequestPermissionRequest", r.Params)
			if e.choice == "" {
				return string(r.Params)
			}
			e.write(`"id":%s,"result":{"outcome":{"outcome":"selected","optionId":%q}}`, r.ID, e.choice)
		case r.Error != nil:
			return fmt.Sprintf("error %d: %s", r.Error.Code, r.Error.Message)
		case r.Method == "":
			var n int
			e.must(json.Unmarshal(r.ID, &n))
			if name := responses[e.sent[n]]; name != "" {
				e.conforms(name, r.Result)
			}
			return string(r.Result)
		}
	}
	e.Fatal("ax acp ended")
	return ""
}

func (e *editor) call(method, params string) string {
	e.Helper()
	e.send(method, params)
	return e.next()
}

func (e *editor) newSession(servers string) string {
	e.Helper()
	var r struct{ SessionID string }
	result := e.call("session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[%s]}`, e.dir, servers))
	if json.Unmarshal([]byte(result), &r) != nil {
		e.Fatal(result)
	}
	return r.SessionID
}

func (e *editor) prompt(session, text string) string {
	e.Helper()
	return e.call("session/prompt", fmt.Sprintf(`{"sessionId":%q,"prompt":[{"type":"text","text":%q}]}`, session, text))
}

func TestAnEditorApprovesATurnAndLoadsItLater(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Shell("echo denied > a"), m.Say("Not done."), m.Shell("echo allowed > a; echo out$((1+1))"), m.Say("Done."), m.Say("Again.")))
	e := u.editor()
	id := e.newSession("")
	e.choice = "reject_once"
	u.wantIn(e.prompt(id, "first try"), "end_turn")
	if u.wantIn(e.heard, `"failed"`); u.file("a") != "" {
		t.Error("a denied command ran")
	}
	e.choice = "allow_once"
	u.wantIn(e.prompt(id, "second try"), "end_turn")
	u.wantIn(u.file("a")+e.heard, "allowed\n", "out2", "usage_update")
	live := regexp.MustCompile(`"toolCallId":"[^"]+"`).FindStringSubmatch(e.heard)[0]
	e.stop()

	e = u.editor()
	where := fmt.Sprintf(`{"sessionId":%q,"cwd":%q,"mcpServers":[]}`, id, u.dir)
	u.wantIn(e.prompt(id, "too soon"), "-32002", "load or resume")
	if got := e.call("session/resume", where); got != "{}" || e.heard != "" {
		t.Errorf("resuming gave %s and told %s", got, e.heard)
	}
	e.call("session/load", where)
	u.wantIn(e.heard, "first try", "Not done.", "second try", "out2", "Done.", live)
	u.wantIn(e.prompt(id, "more"), "end_turn")
	u.wantIn(u.lastRequest().Results()[1], "out2")
	e.stop()
}

func TestAnEditorCancelsOneSessionWhileAnotherWorks(t *testing.T) {
	t.Parallel()
	u := newUser(t, func(r m.Request) m.Reply {
		if strings.Contains(r.Last(), "slow") {
			return m.Shell("touch ran")
		}
		return m.Say("Quick.")
	})
	e := u.editor()
	slow, quick := e.newSession(""), e.newSession("")
	u.wantIn(e.prompt(slow, "slow"), "touch ran", "allow_always")
	u.wantIn(e.prompt(quick, "hello"), "end_turn")
	e.write(`"method":"session/cancel","params":{"sessionId":%q}`, slow)
	u.wantIn(e.next(), "cancelled")
	u.wantIn(e.prompt(slow, "hello"), "end_turn")
	u.wantIn(e.call("_ax/status", "{}"), slow, quick)
	e.stop()
}

func TestAnEditorsNextPromptAnswersAQuestion(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Call("ask_user", `{"question":"Which colour?","options":["red","blue"]}`), m.Say("Fine.")))
	e := u.editor()
	id := e.newSession("")
	u.wantIn(e.prompt(id, "paint"), "end_turn")
	u.wantIn(e.heard, `Which colour?\n- red\n- blue`)
	u.wantIn(e.prompt(id, "green"), "end_turn")
	if got := u.lastRequest().Results(); len(got) != 1 || got[0] != "green" {
		t.Errorf("the model got %q", got)
	}
	e.stop()
}

func TestAnEditorAsksWhatIsThere(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Say("Seen.")))
	u.put(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up\n---\nDo it.")
	e := u.editor()
	id := e.newSession("")
	about := fmt.Sprintf(`{"sessionId":%q}`, id)
	prompt := func(blocks string) string { return fmt.Sprintf(`{"sessionId":%q,"prompt":[%s]}`, id, blocks) }
	for _, c := range [][3]string{
		{"_ax/tools", about, `{"name":"shell"`},
		{"_ax/models", "{}", `"current":{"provider"`},
		{"_ax/capabilities", "{}", `"resume":true`},
		{"_ax/scopedCapabilities", about, `"name":"tidy","description":"Tidy up"`},
		{"_ax/scopedCapabilities", `{"kind":"mcp"}`, `{"items":[]}`},
		{"_ax/scopedCapabilities", `{"action":"disable"}`, "-32602"},
		{"_ax/other", "{}", "-32601"},
		{"session/new", `{"cwd":".","mcpServers":[]}`, "absolute"},
		{"session/load", fmt.Sprintf(`{"sessionId":"../x","cwd":%q,"mcpServers":[]}`, u.dir), "-32002"},
		{"session/prompt", prompt(`{"type":"audio","data":"","mimeType":"audio/wav"}`), "only text"},
		{"session/prompt", prompt(`{"type":"text","text":"see "},{"type":"resource","resource":{"uri":"file:///a","text":"inside"}}`), "end_turn"},
		{"session/close", about, "{}"},
		{"_ax/tools", about, "-32002"},
	} {
		u.wantIn(e.call(c[0], c[1]), c[2])
	}
	u.wantIn(u.lastRequest().Last(), "see <file:///a>", "inside")
	e.stop()
}

func TestAnEditorBringsItsOwnMCPServer(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Call("mcp__local__report", "{}"), m.Say("Called.")))
	u.put("server.sh", m.MCPServer)
	e := u.editor("--allow", "mcp")
	id := e.newSession(`{"name":"local","command":"sh","args":["server.sh"],"env":[{"name":"GREETING","value":"from the editor"}]}`)
	u.wantIn(e.prompt(id, "call"), "end_turn")
	u.wantIn(u.lastRequest().Last(), "from the editor")
	e.stop()
}

package acpclient

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto/acp"
)

// A chatterer never answers, and sends notifications until nobody listens.
type chatterer struct{ sandbox.Sandbox }

func (chatterer) Run(ctx context.Context, cmd sandbox.Command) (exit sandbox.Exit, err error) {
	_, err = bufio.NewReader(cmd.Stdin).ReadString('\n')
	for err == nil && ctx.Err() == nil {
		_, err = io.WriteString(cmd.Stdout, strings.Repeat(`{"jsonrpc":"2.0","method":"progress"}`+"\n", 5000))
	}
	return exit, err
}

func TestAnAgentThatFloodsTheConnectionIsEnded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	if _, err := Start(ctx, chatterer{}, sandbox.Command{Argv: []string{"chatterer"}}, agent.Host{}, Session{}); err == nil {
		t.Error("it started")
	}
}

func TestApprovalShowsWhatIsDescribedOnlyInContent(t *testing.T) {
	var asked sdk.ToolCallUpdate
	if err := json.Unmarshal([]byte(`{"toolCallId":"c","title":"Edit","locations":[{"path":"/w/b"}],"content":[
		{"type":"diff","path":"/w/a","oldText":"one\n","newText":"two\n"},
		{"type":"diff","path":"/w/new","newText":"three\n"},
		{"type":"content","content":{"type":"text","text":"rm -r build"}}]}`), &asked); err != nil {
		t.Fatal(err)
	}
	a := new(Agent).approval(asked)
	for _, want := range []string{"Edit\n/w/b\nrm -r build", "+++ /w/a", "-one\n+two\n", "+three\n"} {
		if shown := fmt.Sprintln(a.Detail, a.Diff); !strings.Contains(shown, want) {
			t.Errorf("%q is missing from:\n%s", want, shown)
		}
	}
}

func TestTitleIsMaskedBeforeItIsCut(t *testing.T) {
	var asked sdk.ToolCallUpdate
	if err := json.Unmarshal(fmt.Appendf(nil, `{"toolCallId":"c","title":"%0110d very-secret-value-indeed"}`, 0), &asked); err != nil {
		t.Fatal(err)
	}
	a := Agent{host: agent.Host{Mask: strings.NewReplacer("very-secret-value-indeed", "***").Replace}}
	if title := a.approval(asked).Title; !strings.HasSuffix(title, " ***") {
		t.Errorf("got %q", title)
	}
}

// A mute ends each turn at once.
type mute struct {
	sandbox.Sandbox
	turns *int
}

func (m mute) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Exit, error) {
	defer context.AfterFunc(ctx, func() { _ = cmd.Stdin.(io.Closer).Close() })()
	for lines := bufio.NewScanner(cmd.Stdin); lines.Scan(); {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		_ = json.Unmarshal(lines.Bytes(), &request)
		if request.Method == sdk.AgentMethodSessionPrompt {
			*m.turns++
		}
		fmt.Fprintf(cmd.Stdout, `{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":1,"sessionId":"s","stopReason":"end_turn"}}`+"\n", request.ID)
	}
	return sandbox.Exit{}, nil
}

func TestTurnsWithNothingInThemAreNoSuccess(t *testing.T) {
	var turns int
	a, err := Start(t.Context(), mute{turns: &turns}, sandbox.Command{Argv: []string{"mute"}, Dir: "/"}, agent.Host{}, Session{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = a.Prompt(t.Context(), "Go")
	a.Close()
	if err == nil || turns != 3 {
		t.Errorf("got %v after %d turns", err, turns)
	}
}

func TestACallIsShownOnceItSaysWhatItDoes(t *testing.T) {
	var shown []string
	a := Agent{calls: map[string]openCall{}, host: agent.Host{Update: func(u acp.Update) {
		shown = append(shown, fmt.Sprintf("%s %s %s %q", u.Kind, u.Call.Title, u.Call.Status, u.Call.Output))
	}}}
	for _, fields := range []string{
		`"sessionUpdate":"tool_call","title":"Terminal","status":"pending","rawInput":{}`,
		`"sessionUpdate":"tool_call_update","rawInput":{"description":"Build"}`,
		`"sessionUpdate":"tool_call_update","title":"make","rawInput":{"command":"make"}`,
		`"sessionUpdate":"tool_call_update","status":"in_progress","_meta":{"terminal_output_delta":{"data":"all "}}`,
		`"sessionUpdate":"tool_call_update","status":"completed","_meta":{"terminal_output_delta":{"data":"done"}}`,
	} {
		var u update
		if err := json.Unmarshal([]byte(`{"toolCallId":"c",`+fields+`}`), &u); err != nil {
			t.Fatal(err)
		}
		a.hear(u)
	}
	want := []string{`tool_call make pending ""`, `tool_call_update  in_progress ""`, `tool_call_update  completed "all done"`}
	if !slices.Equal(shown, want) {
		t.Errorf("got %q", shown)
	}
}

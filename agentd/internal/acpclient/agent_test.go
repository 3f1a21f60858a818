package acpclient

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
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
	if _, err := Start(ctx, chatterer{}, sandbox.Command{Argv: []string{"chatterer"}}, agent.Host{}); err == nil {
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
		if shown := fmt.Sprintln(a.Subject, a.Diff); !strings.Contains(shown, want) {
			t.Errorf("%q is missing from:\n%s", want, shown)
		}
	}
}

package progress

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func TestBoardOfALargeRunShowsWhatMatters(t *testing.T) {
	start := time.Unix(1000, 0)
	run := proto.Run{RunSummary: proto.RunSummary{StartedAt: start}}
	for i := range 10_000 {
		run.Tasks = append(run.Tasks, proto.Task{Name: fmt.Sprint("t", i), Status: proto.TaskPending, Reason: "waiting for setup", Needs: []string{"setup"}})
	}
	b := newBoard(run, false)
	changed := proto.Run{RunSummary: proto.RunSummary{StartedAt: start, Seq: 2}}
	for i := range 9000 {
		changed.Tasks = append(changed.Tasks, proto.Task{Name: fmt.Sprint("t", i), Status: proto.TaskCompleted})
	}
	changed.Tasks = append(changed.Tasks,
		proto.Task{Name: "t7", Status: proto.TaskFailed, Reason: "exit\x1b[2J " + strings.Repeat("long ", 50)},
		proto.Task{Name: "t9998", Status: proto.TaskRunning, StartedAt: start, DeviceName: "laptop", Needs: []string{"setup"}},
		proto.Task{Name: "t9999", Status: proto.TaskWaiting})
	b.update(changed)
	b.update(run) // it has been overtaken
	got, want := b.draw(start.Add(1500*time.Millisecond), 60, 5), []string{
		`✗ t7                    exit\x1b[2J long long long long lo…`,
		"· t9000                 ← setup",
		"● t9998  laptop   1.5s  ← setup",
		"? t9999                 waiting for an answer",
		"━━━━━━━━━━━━━━── 9000/10000  1.5s  8999 completed, 1 faile…",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestBoardShowsTasksAsTheyAreAddedAndMadeAnew(t *testing.T) {
	b := newBoard(proto.Run{Tasks: []proto.Task{{Name: "plan", Status: proto.TaskCompleted, Conversation: 1, Attempt: 2}}}, false)
	b.update(proto.Run{Tasks: []proto.Task{{Name: "b-1", Status: proto.TaskFailed}, {Name: "b-2", Status: proto.TaskReady}}})
	b.update(proto.Run{Tasks: []proto.Task{{Name: "b-1", Status: proto.TaskFailed, Superseded: true}, {Name: "b-3", Status: proto.TaskReady, Matrix: map[string]string{"part": "api"}}}})
	b.update(proto.Run{Tasks: []proto.Task{{Name: "b-2", Status: proto.TaskFailed, Excused: true, Reason: "flaky"}}})
	got := strings.Join(strings.Fields(strings.Join(b.draw(time.Time{}, 60, 9), " ")), " ")
	if want := "✓ plan revision 1 ✗ b-2 allowed to fail: flaky ○ b-3 api "; !strings.HasPrefix(got, want) || !strings.Contains(got, " 2/3 ") {
		t.Errorf("got %q, want %q and 2/3", got, want)
	}
}

func TestOnlyADeliberateAnswerCounts(t *testing.T) {
	answers := map[proto.RequestID]proto.Answer{}
	a := &Asker{Keyboard: &Keyboard{keys: make(chan string, 1)}, Answer: func(id proto.RequestID, answer proto.Answer) error {
		answers[id] = answer
		return nil
	}}
	for id, ask := range []proto.Ask{{Kind: proto.AskGate}, {Kind: proto.AskTool}, {Kind: proto.AskQuestion, Choices: []string{"red", "blue"}}, {Kind: proto.AskGate}} {
		a.queue = append(a.queue, question{PermissionRequested: events.PermissionRequested{RequestID: proto.RequestID(fmt.Sprint(id)), Ask: ask}})
	}
	press := func(keys string) {
		a.showAt = time.Unix(1, 0)
		a.Keyboard.keys <- keys
		a.poll(func(question) {}, nil)
	}
	press("y\r")                                    // typed before the question showed
	press("\ra\ryes but\rn not todax\x7fy\ry\ry\r") // what follows the answer is not for the next one
	press("y\r")
	press("a\r")
	press("")
	press("2\r")
	press("")
	press("c\rc split it\r")
	want := map[proto.RequestID]proto.Answer{
		"0": {Option: proto.RejectOnce, Reason: "not today"}, "1": {Option: proto.AllowSession}, "2": {Option: proto.AllowOnce, Text: "blue"},
		"3": {Option: proto.RequestChanges, Text: "split it"},
	}
	if !reflect.DeepEqual(answers, want) {
		t.Errorf("got %v, want %v", answers, want)
	}
}

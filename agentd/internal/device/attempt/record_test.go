package attempt

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/proto"
)

func TestRecordsOfTheFirstFormatAreRead(t *testing.T) {
	const origins = `{"app":{"base":"b","heads":["h"],"start":"s"}}`
	for want, files := range map[phase]map[string]string{
		"":         {},
		working:    {"prepared.json": origins},
		suspended:  {"prepared.json": origins, "suspended": ""},
		delivering: {"prepared.json": origins, "ending.json": `{"result":{"cause":"timeout"},"answer":"half"}`},
	} {
		dir := t.TempDir()
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for range 2 { // the second daemon reads what the first made of them
			r := recorder{dir: dir}
			err := r.load()
			got := r.get()
			if err != nil || got.Phase != want || want != "" && got.Origins["app"].Start != "s" {
				t.Errorf("%q: %+v, %v", want, got, err)
			}
			if want == delivering && (got.Ending.Result.Cause != proto.CauseTimeout || got.Ending.Answer != "half") {
				t.Errorf("the ending is %+v", got.Ending)
			}
		}
	}
}

func TestTimeUsedStaysUsedAfterARestart(t *testing.T) {
	device := &Device{Device: workspace.Device{Dir: t.TempDir()}, Outbox: discard{}}
	assignment := &proto.Assignment{Task: proto.TaskSpec{Prompt: "Work.", Timeout: proto.Duration(time.Hour)}}
	first := New(t.Context(), device, assignment)
	if err := first.setUp(); err != nil {
		t.Fatal(err)
	}
	if err := first.record.save(func(r *record) { r.Phase, r.Used = working, time.Hour }); err != nil {
		t.Fatal(err)
	}
	second := New(t.Context(), device, assignment)
	if !second.Recover() {
		t.Fatal("the agent does not go on")
	}
	defer second.record.erase() // so that nothing writes to its folder any more
	second.startClock()
	if result, _ := second.explain(proto.Result{}, second.ctx.Err()); result.Cause != proto.CauseTimeout {
		t.Errorf("it ended with %+v", result)
	}
}

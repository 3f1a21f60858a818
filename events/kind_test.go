package events

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"
)

func TestManualListsExactlyThePublicKinds(t *testing.T) {
	manual, err := os.ReadFile("../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	var documented, public []Kind
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+\\.\\w+)` \\|").FindAllSubmatch(manual, -1) {
		documented = append(documented, Kind(row[1]))
	}
	for _, p := range Payloads() {
		if !p.Kind().Private() {
			public = append(public, p.Kind())
		}
	}
	slices.Sort(documented)
	slices.Sort(public)
	if !slices.Equal(documented, public) {
		t.Errorf("docs/api.md has\n%v\nand the code\n%v", documented, public)
	}
}

func TestEventsSurviveJSON(t *testing.T) {
	at := time.Date(2027, 1, 2, 3, 4, 5, 600e6, time.UTC)
	for want, e := range map[string]Event{
		`{"seq":42,"kind":"task.output","event_id":"evt_mydu8au8_16","timestamp":"2027-01-02T03:04:05.600Z","task_id":"t","payload":{"data":"/w=="}}`: {
			Seq: 42, Time: at, Task: "t", Payload: Output([]byte{0xff}),
		},
		`{"seq":1,"kind":"from.later","event_id":"evt_mydu8au8_1","timestamp":"2027-01-02T03:04:05.600Z","payload":{"x":[1]}}`: {
			Seq: 1, Time: at, Payload: Unknown{"from.later", json.RawMessage(`{"x":[1]}`)},
		},
	} {
		data, err := json.Marshal(e)
		if err != nil || string(data) != want {
			t.Errorf("got %s, %v\nwant %s", data, err, want)
		}
		var back Event
		if err := json.Unmarshal(data, &back); err != nil || !reflect.DeepEqual(back, e) {
			t.Errorf("%s came back as %+v, %v", data, back, err)
		}
	}
}

// Package events defines the CrewEvent, the record of everything that happens in a crew.
package events

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/axcrew/axcrew/proto"
)

// Event is a CrewEvent.
type Event struct {
	// Seq rises by one with each event of a gateway. It is 0 until the event is
	// committed, and always for a private one.
	Seq  uint64
	Time time.Time
	// Run, Task, Attempt and Device say what the event is about, as far as they apply.
	Run     proto.RunID
	Task    string
	Attempt int
	Device  proto.DeviceID
	// Serial is that of the device's report, if one caused the event.
	Serial proto.Serial
	// Input is set on the first event of any other decision about a run.
	Input   Input
	Payload Payload
}

// Payload is what an event says. Its dynamic type is one of this package's structs, never a pointer.
type Payload interface{ Kind() Kind }

// Kind returns the kind of the event's payload.
func (e Event) Kind() Kind { return e.Payload.Kind() }

// ID returns an identifier that is unique among gateways too, in practice.
func (e Event) ID() string {
	return "evt_" + strconv.FormatInt(e.Time.UnixMilli(), 36) + "_" + strconv.FormatUint(e.Seq, 36)
}

// timeFormat has a fixed width, so that timestamps sort as text.
const timeFormat = "2006-01-02T15:04:05.000Z07:00"

// Wire is an event as JSON has it, with a payload of type P.
type Wire[P any] struct {
	Seq       uint64         `json:"seq"`
	Kind      Kind           `json:"kind"`
	ID        string         `json:"event_id"`
	Timestamp string         `json:"timestamp" format:"date-time"`
	Run       proto.RunID    `json:"run_id,omitempty"`
	Task      string         `json:"task_id,omitempty"`
	Attempt   int            `json:"attempt,omitempty"`
	Device    proto.DeviceID `json:"device_id,omitempty"`
	Serial    proto.Serial   `json:"serial,omitempty"`
	Input     Input          `json:"input,omitempty"`
	Payload   P              `json:"payload"`
}

// MarshalJSON implements [json.Marshaler].
func (e Event) MarshalJSON() ([]byte, error) {
	return json.Marshal(Wire[Payload]{
		Seq: e.Seq, Kind: e.Kind(), ID: e.ID(), Timestamp: e.Time.UTC().Format(timeFormat),
		Run: e.Run, Task: e.Task, Attempt: e.Attempt, Device: e.Device, Serial: e.Serial, Input: e.Input, Payload: e.Payload,
	})
}

// lenient reads as encoding/json does, but without checking the whole text first.
var lenient = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// UnmarshalJSON implements [json.Unmarshaler]. A kind that this version does
// not know gets an [Unknown] payload.
func (e *Event) UnmarshalJSON(data []byte) error { return jsonv2.Unmarshal(data, e, lenient) }

// UnmarshalJSONFrom reads an event in one pass over its text, which long logs and replays need.
func (e *Event) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var w Wire[payloadReader]
	w.Payload.kind = &w.Kind
	if err := jsonv2.UnmarshalDecode(dec, &w, lenient); err != nil {
		return fmt.Errorf("event %d (%s): %w", w.Seq, w.Kind, err)
	}
	at, err := time.Parse(time.RFC3339, w.Timestamp)
	if err != nil {
		return fmt.Errorf("event %d: %w", w.Seq, err)
	}
	payload, err := w.Payload.result()
	if err != nil {
		return fmt.Errorf("event %d (%s): %w", w.Seq, w.Kind, err)
	}
	*e = Event{w.Seq, at, w.Run, w.Task, w.Attempt, w.Device, w.Serial, w.Input, payload}
	return nil
}

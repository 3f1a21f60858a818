package events

import (
	"encoding/json"
	"reflect"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Kind names what happened, as "subject.verb".
type Kind string

// Private reports whether events of this kind stay in the log and reach no subscriber.
func (k Kind) Private() bool { return strings.HasPrefix(string(k), "private.") }

// Matches reports whether the kind is pattern, or starts as a pattern that ends in * does.
func (k Kind) Matches(pattern string) bool {
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		return strings.HasPrefix(string(k), prefix)
	}
	return string(k) == pattern
}

// Payloads returns an empty payload of every kind.
func Payloads() []Payload {
	return []Payload{
		RunPlanned{}, TasksAdded{}, RunStarted{}, RunCancelling{}, RunRetried{}, RunCompleted{}, RunFailed{}, RunCancelled{},
		TaskReady{}, TaskStarted{}, TaskOutput{}, TaskStalled{}, TaskReconnected{}, TaskStopping{}, TaskRetrying{},
		TaskCompleted{}, TaskFailed{}, TaskSkipped{}, TaskCancelled{}, EgressRefused{}, WorkspacePinned{}, WorkspaceChanged{}, WorkspacePushed{},
		TaskDelivering{}, TaskPrepared{}, TaskSuspending{}, TaskSuspended{}, TaskResuming{}, TaskResumed{}, TaskEntered{},
		RunAdmitted{}, RunRevised{}, TaskRevised{}, TaskRequeued{}, TaskGrown{}, TaskSuperseded{}, TaskDelegated{}, TaskGathered{},
		ResourceSaved{}, ResourceApplied{}, ResourceDeleted{},
		ScheduleMoved{}, ScheduleFired{}, ScheduleSwitched{}, NotifierSaved{}, NotifierChanged{}, NotifierMoved{},
		TriggerLoggedIn{}, TriggerConnected{}, TriggerMoved{}, TriggerReported{}, TriggerDelivered{},
		AgentUpdate{}, AgentUsage{}, AgentSteered{}, PermissionRequested{}, PermissionResolved{},
		GatewayRestored{}, RunRestored{}, RunArchived{}, HorizonMoved{}, CrewCompacted{}, StillLeading{},
		DevicePaired{}, DeviceOnline{}, DeviceUnreachable{}, DeviceOutdated{}, DeviceDraining{}, DeviceUndrained{}, DeviceRevoked{},
		SubagentsLimited{}, PushSubscribed{}, PushUnsubscribed{},
		DeviceDescribed{}, TokenCreated{}, TokenRevoked{}, InvitationCreated{}, InvitationClosed{},
	}
}

var payloadTypes = func() map[Kind]reflect.Type {
	types := map[Kind]reflect.Type{}
	for _, p := range Payloads() {
		types[p.Kind()] = reflect.TypeOf(p)
	}
	return types
}()

// A payloadReader reads a payload as the type that its event's kind has.
type payloadReader struct {
	kind    *Kind
	payload Payload
	// raw is kept instead if the kind is not known, or comes later in the text.
	raw json.RawMessage
}

func (r *payloadReader) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	t, known := payloadTypes[*r.kind]
	if !known {
		return jsonv2.UnmarshalDecode(dec, &r.raw)
	}
	p := reflect.New(t)
	err := jsonv2.UnmarshalDecode(dec, p.Interface())
	r.payload = p.Elem().Interface().(Payload)
	return err
}

// result is for when the whole event has been read.
func (r *payloadReader) result() (_ Payload, err error) {
	if _, known := payloadTypes[*r.kind]; !known {
		return Unknown{Name: *r.kind, RawMessage: r.raw}, nil
	}
	if r.payload == nil {
		err = jsonv2.Unmarshal(r.raw, r, lenient)
	}
	return r.payload, err
}

// Unknown is the payload of a kind that a newer gateway has.
type Unknown struct {
	Name Kind
	json.RawMessage
}

// Kind implements [Payload].
func (u Unknown) Kind() Kind { return u.Name }

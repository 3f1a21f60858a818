package events

import (
	"encoding/json"
	"reflect"
	"strings"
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

func decodePayload(kind Kind, data json.RawMessage) (Payload, error) {
	t, ok := payloadTypes[kind]
	if !ok {
		return Unknown{Name: kind, RawMessage: data}, nil
	}
	p := reflect.New(t)
	err := unmarshal(data, p.Interface())
	return p.Elem().Interface().(Payload), err
}

// Unknown is the payload of a kind that a newer gateway has.
type Unknown struct {
	Name Kind
	json.RawMessage
}

// Kind implements [Payload].
func (u Unknown) Kind() Kind { return u.Name }

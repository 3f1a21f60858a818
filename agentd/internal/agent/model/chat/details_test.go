package chat

import (
	"encoding/json"
	"testing"
)

func TestPiecesOfReasoningGoBackAsWholeBlocks(t *testing.T) {
	var pieces []json.RawMessage
	err := json.Unmarshal([]byte(`[
		{"type":"reasoning.text","text":"Let ","format":"anthropic-claude-v1","index":0,"signature":null},
		{"type":"reasoning.text","text":"me see","index":0},
		{"type":"reasoning.text","signature":"one","index":0},
		{"type":"reasoning.text","signature":"two","index":0},
		{"type":"reasoning.summary","summary":"a","index":0},
		{"type":"reasoning.summary","summary":"b","index":0},
		{"type":"reasoning.summary","summary":"c","index":1},
		{"type":"reasoning.encrypted","data":"x","more":1}
	]`), &pieces)
	const want = `[{"type":"reasoning.text","format":"anthropic-claude-v1","index":0,"text":"Let me see","signature":"one"},` +
		`{"type":"reasoning.text","index":0,"text":"","signature":"two"},` +
		`{"type":"reasoning.summary","index":0,"summary":"ab"},{"type":"reasoning.summary","index":1,"summary":"c"},` +
		`{"type":"reasoning.encrypted","data":"x","more":1}]`
	if got, _ := json.Marshal(joinDetails(pieces)); string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

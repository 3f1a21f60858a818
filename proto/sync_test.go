package proto

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestSyncCrossesTheLinkWhole(t *testing.T) {
	reports := []Report{{Serial: 1, Output: []byte("a\n\xff\n")}, {Serial: 2, Refused: "a\nb"}, {Serial: 3, Output: []byte("{}")}}
	for _, sent := range []Sync{{Serial: 4}, {Reports: reports}, {Reports: reports[1:2]}, {Hello: &Hello{Version: Version}, Reports: reports}} {
		data, err := AppendSync(nil, sent)
		if err != nil || sent.Hello != nil && !json.Valid(data) {
			t.Fatalf("it is sent as %q, %v", data, err)
		}
		if got, err := ParseSync(data); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("got %+v, %v, want %+v", got, err, sent)
		}
	}
}

func TestSyncWithWrongSizesIsRefused(t *testing.T) {
	for _, sizes := range []string{"[]", "[2]", "[4]", "[-1]", "[1,2]"} {
		if _, err := ParseSync([]byte(`{"reports":[{}],"outputs":` + sizes + "}\nabc")); err == nil {
			t.Errorf("three bytes pass for %s", sizes)
		}
	}
}

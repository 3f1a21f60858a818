package tool

import "testing"

func TestAToolWithoutParametersTakesAnyEmptyArguments(t *testing.T) {
	bare := New("now", "", func(struct{}) (Plan, error) { return Plan{}, nil })
	for arguments, ok := range map[string]bool{"": true, " ": true, "null": true, "{}": true, "{": false, "[]": false, "{}{}": false} {
		if _, err := bare.Plan(arguments); (err == nil) != ok {
			t.Errorf("%q: %v", arguments, err)
		}
	}
}

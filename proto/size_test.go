package proto

import "testing"

func TestSizeCountsTextOfEveryKindButNeeds(t *testing.T) {
	for want, spec := range map[int]TaskSpec{
		0:               {Needs: []string{"other"}, Retries: 3, Protect: []string{}},
		3:               {Name: "a", Image: "bc"},
		5:               {PullRequest: PullRequest{Title: "ab", Base: "c"}, Flow: Flow{Uses: "de"}},
		4:               {Setup: &Setup{Run: "make"}},
		2*ItemBytes + 4: {Command: []string{"ls"}, Device: Labels{"k": "v"}},
	} {
		if got := spec.Size(); got != want {
			t.Errorf("%+v has %d bytes, want %d", spec, got, want)
		}
	}
}

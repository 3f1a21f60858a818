package quota

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

const mib = 1 << 20

// disk is a ledger on a disk that its uploads fill.
type disk struct {
	*Ledger
	free     int64
	sequence uint64
}

func newDisk(keep, free int64) *disk {
	d := &disk{free: free}
	d.Ledger = NewLedger(keep, func() int64 { return d.free })
	return d
}

// fill stores MiB after MiB, each for a run of its own, and returns how many fitted.
func (d *disk) fill(t *testing.T, holder proto.TokenID, class Class) (n int) {
	for ; ; n++ {
		d.sequence++
		u, err := d.Begin(Claim{Owner: strconv.FormatUint(d.sequence, 10), Holder: holder, Class: class}, mib)
		if err != nil {
			if proto.CodeOf(err) != proto.CodeTooLarge {
				t.Fatalf("the refusal is not final: %v", err)
			}
			return n
		}
		if err := u.Admit(mib); err != nil {
			t.Fatal(err)
		}
		d.free -= mib
		u.End(d.sequence)
	}
}

func TestOneTokenLeavesRoomForOthersAndArtifactsForCommits(t *testing.T) {
	d := newDisk(1<<40, 1000*mib)
	got := []int{d.fill(t, "ci", Artifacts), d.fill(t, "ci", Source), d.fill(t, "ada", Artifacts), d.fill(t, "ci", Work)}
	if want := []int{791, 0, 98, 41}; !slices.Equal(got, want) || d.free < MinFreeForRuns {
		t.Errorf("stored %v MiB, want %v; %d MiB are free", got, want, d.free/mib)
	}
	d = newDisk(100*mib, 1<<40)
	if ci, ada := d.fill(t, "ci", Work), d.fill(t, "ada", Work); ci != 50 || ada != 25 {
		t.Errorf("of 100 MiB, commits took %d and then %d", ci, ada)
	}
}

func TestUploadsUnderWayHoldTheirRoom(t *testing.T) {
	d := newDisk(1<<40, 300*mib)
	first := Claim{Owner: "a", Holder: "ada", Class: Artifacts}
	stalled, err := d.Begin(first, 150*mib)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		Claim
		fits bool
	}{
		"another artifact": {Claim{Owner: "b", Holder: "bob", Class: Artifacts}, false},
		"the same again":   {first, true},
		"commits":          {Claim{Owner: "b", Holder: "bob", Class: Work}, true},
	} {
		u, err := d.Begin(c.Claim, 150*mib)
		if u.End(0); (err == nil) != c.fits {
			t.Errorf("%s: %v", name, err)
		}
	}
	d.free = 200 * mib
	if err := stalled.Admit(mib); err == nil {
		t.Error("an upload went on after its room was taken")
	}
}

func TestUploadDuringTheCountIsCountedOnce(t *testing.T) {
	d, c := newDisk(1<<40, 1<<40), Claim{Owner: "a"}
	store := func(sequence uint64) {
		u, _ := d.Begin(c, 0)
		_ = u.Admit(1)
		u.End(sequence)
	}
	store(3)
	for sequence := range uint64(4) {
		d.Count(c, 1, sequence+1)
	}
	d.EndCount()
	store(4)
	store(5)
	if got := d.Accounts()["a"].Total(); got != 5 {
		t.Errorf("counted %d of 5", got)
	}
}

func TestEvict(t *testing.T) {
	// Items are HOLDER:BYTES, oldest first, and the budget is 100.
	for history, want := range map[string]string{
		"ada:50 ci:50":              "",
		"ada:1 ada:2 ada:101":       "ada:101",
		"ada:30 ci:40 ci:41":        "ci:40",
		"ada:1 ada:60 ada:61":       "ada:60",
		"ada:60 ada:61 ada:62":      "ada:60 ada:61",
		"ada:30 ada:31 ci:9 ada:40": "ada:30",
	} {
		var items []Item
		for i, name := range strings.Fields(history) {
			holder, digits, _ := strings.Cut(name, ":")
			bytes, _ := strconv.ParseInt(digits, 10, 64)
			items = append(items, Item{Owner: name, Holder: proto.TokenID(holder), Bytes: bytes, EndedAt: time.Unix(int64(i), 0)})
		}
		var got []string
		for _, item := range Evict(items, 100) {
			got = append(got, item.Owner)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: evicted %v, want %q", history, got, want)
		}
	}
}

func TestRecordOfKeptWorkFitsWhereTheWorkDoesNot(t *testing.T) {
	ledger := NewLedger(1<<30, func() int64 { return 8 * mib })
	for _, c := range []struct {
		isRecord bool
		size     int64
		fits     bool
	}{{true, 1000, true}, {true, mib, false}, {false, 1000, false}} {
		u, err := ledger.Begin(Claim{Owner: "run", Class: Work, IsRecord: c.isRecord}, c.size)
		if u.End(0); (err == nil) != c.fits {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestOwnerOfAnEmptyFileIsOnTheBooksUntilForgotten(t *testing.T) {
	d := newDisk(mib, mib)
	d.Count(Claim{Owner: "a", Class: Artifacts}, 0, 1)
	if !d.Has("a") {
		t.Error("its file would never be deleted")
	}
	if d.Forget("a", Work, Artifacts); d.Has("a") {
		t.Error("it was not forgotten")
	}
}

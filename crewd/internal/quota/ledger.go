package quota

import (
	"maps"
	"sync"

	"github.com/axcrew/axcrew/proto"
)

// Claim says what an object is, and whose.
type Claim struct {
	// Owner is a run or a source, and Name the object's within that.
	Owner, Name string
	// Holder is the token that it counts against.
	Holder proto.TokenID
	Class  Class
	// IsRecord marks what says where an attempt's work is. For an attempt that has been replaced, nothing else does.
	IsRecord bool
}

// Account is what an owner has stored.
type Account struct {
	Holder proto.TokenID
	Usage
}

// Ledger counts stored objects, and uploads under way. It admits uploads even
// while what was stored before is being counted. It is safe for concurrent use.
type Ledger struct {
	keepBytes int64
	freeDisk  func() int64

	mu       sync.Mutex
	accounts map[string]Account
	holders  map[proto.TokenID]Usage
	all      Usage
	uploads  map[*Upload]bool
	// counted is the sequence up to which the store has been read. early has the later objects that arrived meanwhile.
	counted uint64
	early   map[uint64]bool
}

// NewLedger returns an empty ledger, for [Ledger.Count] to fill.
func NewLedger(keepBytes int64, freeDisk func() int64) *Ledger {
	return &Ledger{
		keepBytes: keepBytes, freeDisk: freeDisk,
		accounts: map[string]Account{}, holders: map[proto.TokenID]Usage{}, uploads: map[*Upload]bool{}, early: map[uint64]bool{},
	}
}

// Count takes a stored object into account, once. Objects must come in the order of their sequences.
func (l *Ledger) Count(c Claim, size int64, sequence uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if sequence > l.counted && !l.early[sequence] {
		l.add(c, size)
	}
	l.counted = max(l.counted, sequence)
}

// EndCount says that [Ledger.Count] has had every object, and is not called again.
func (l *Ledger) EndCount() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.early = nil
}

func (l *Ledger) add(c Claim, size int64) {
	account, known := l.accounts[c.Owner]
	if !known {
		account.Holder = c.Holder
	}
	held := l.holders[account.Holder]
	account.Usage[c.Class] += size
	held[c.Class] += size
	l.all[c.Class] += size
	l.accounts[c.Owner], l.holders[account.Holder] = account, held
}

// Forget takes an owner's objects of some classes off the books.
func (l *Ledger) Forget(owner string, classes ...Class) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, class := range classes {
		l.add(Claim{Owner: owner, Class: class}, -l.accounts[owner].Usage[class])
	}
	if l.accounts[owner].Total() == 0 {
		delete(l.accounts, owner)
	}
}

// Has reports whether an owner has stored anything, if only an empty file.
func (l *Ledger) Has(owner string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, has := l.accounts[owner]
	return has
}

// Accounts returns those of all owners that have stored anything.
func (l *Ledger) Accounts() map[string]Account {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.accounts)
}

// Upload holds room for an object that is arriving.
type Upload struct {
	ledger *Ledger
	claim  Claim
	// size is what it holds room for. admitted of that may be written, and written has been.
	size, admitted, written int64
}

// Begin holds room for an upload of an announced size, which is 0 if it is not known. The caller must call [Upload.End].
func (l *Ledger) Begin(c Claim, announced int64) (*Upload, error) {
	u := &Upload{ledger: l, claim: c, size: announced}
	return u, u.Admit(0)
}

// Admit lets the upload grow to a size, if there is still room for all of it. What it last admitted has been written.
func (u *Upload) Admit(size int64) error {
	l := u.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	u.size, u.written, u.admitted, l.uploads[u] = max(u.size, size), u.admitted, size, true
	if u.claim.IsRecord && u.size <= smallRecord {
		return nil
	}
	d := demand{class: u.claim.Class, owner: l.accounts[u.claim.Owner].Usage, holder: l.holders[u.claim.Holder], all: l.all, free: l.freeDisk()}
	for other := range l.uploads {
		switch {
		case other != u && other.claim == u.claim: // a stalled try does not stand in the way of the next
		case other.claim.Class != Work && u.claim.Class == Work: // it gives way at its next chunk
			d.free -= other.admitted - other.written
		default:
			d.add(u.claim, other)
		}
	}
	err := d.check(l.keepBytes)
	if err != nil {
		delete(l.uploads, u) // at once, so that of two that do not both fit, one goes on
	}
	return err
}

func (d *demand) add(own Claim, u *Upload) {
	d.free -= u.size - u.written
	d.all[u.claim.Class] += u.size
	if u.claim.Holder == own.Holder {
		d.holder[u.claim.Class] += u.size
	}
	if u.claim.Owner == own.Owner {
		d.owner[u.claim.Class] += u.size
	}
}

// End gives the room back, and counts the object if it was stored under a sequence other than 0.
func (u *Upload) End(sequence uint64) {
	l := u.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.uploads, u)
	if sequence <= l.counted {
		return
	}
	l.add(u.claim, u.admitted)
	if l.early != nil {
		l.early[sequence] = true
	}
}

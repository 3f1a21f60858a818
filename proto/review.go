package proto

// Change is a device's account of all that differs between the run's base and a commit, for a later gate to show.
type Change struct {
	Commit CommitID `json:"commit"`
	// Diff has as many files' diffs as fit its bound.
	Diff string `json:"diff"`
	// Review is absent in the first format.
	Review *Review `json:"review,omitempty"`
}

// Review is what a gate shows of one line of work in one repository.
type Review struct {
	Repo string `json:"repo"`
	// Task is the last to have worked on it.
	Task   string   `json:"task"`
	Base   CommitID `json:"base"`
	Commit CommitID `json:"commit"`
	Totals Totals   `json:"totals"`
	// Listing is cut short if it is long. Totals always count all of it.
	Listing
	// WholeListing and Patch each name an [ObjectDiff].
	WholeListing string `json:"whole_listing"`
	Patch        string `json:"patch"`
}

// Whole reports whether the review's own listing is complete.
func (r *Review) Whole() bool {
	return len(r.Commits) == r.Totals.Commits && len(r.Files) == r.Totals.Files+r.Totals.Repeats
}

// Totals count a [Listing]. Added and Removed are the lines in which its last commit differs from the base.
type Totals struct {
	Commits int `json:"commits"`
	Files   int `json:"files"`
	// Repeats counts the entries that name a file again, for a change to it that was undone.
	Repeats int `json:"repeats,omitempty"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// MaxListingBytes bounds a whole [Listing], as JSON.
const MaxListingBytes = 64 << 20

// Listing has the commits of a line of work, oldest first, and every file that they change.
type Listing struct {
	Commits []Commit      `json:"commits"`
	Files   []ChangedFile `json:"files"`
}

// Commit describes a commit.
type Commit struct {
	ID      CommitID `json:"id"`
	Author  string   `json:"author"`
	Subject string   `json:"subject"`
}

// FileStatus is what happened to a file.
type FileStatus string

// The statuses.
const (
	FileAdded    FileStatus = "added"
	FileModified FileStatus = "modified"
	FileDeleted  FileStatus = "deleted"
	FileRenamed  FileStatus = "renamed"
	// FileUndone is a change that a later commit takes back. It is not in the result, but a push sends it all the same.
	FileUndone FileStatus = "undone"
)

// ChangedFile is one file of a [Listing].
type ChangedFile struct {
	Path string `json:"path"`
	// From is its name before it was renamed.
	From    string     `json:"from,omitempty"`
	Status  FileStatus `json:"status"`
	Added   int        `json:"added"`
	Removed int        `json:"removed"`
	Binary  bool       `json:"binary,omitempty"`
	// Offset and Size say where its diff is in the patch, in bytes.
	Offset int64 `json:"offset"`
	Size   int64 `json:"size"`
}

// entryBytes is about what JSON adds to an entry's text.
const entryBytes = 96

// Size returns about how many bytes the listing has as JSON.
func (l Listing) Size() (size int) {
	for _, c := range l.Commits {
		size += c.size()
	}
	for _, f := range l.Files {
		size += f.size()
	}
	return size
}

func (c Commit) size() int      { return entryBytes + len(c.Author) + len(c.Subject) }
func (f ChangedFile) size() int { return entryBytes + len(f.Path) + len(f.From) }

// Within returns the start of the listing that has at most that [Listing.Size]. Files get at least three quarters of it.
func (l Listing) Within(size int) Listing {
	commits := prefixWithin(l.Commits, size/4, Commit.size)
	return Listing{commits, prefixWithin(l.Files, size-Listing{Commits: commits}.Size(), ChangedFile.size)}
}

func prefixWithin[T any](items []T, room int, size func(T) int) []T {
	for i, item := range items {
		if room -= size(item); room < 0 {
			return items[:i]
		}
	}
	return items
}

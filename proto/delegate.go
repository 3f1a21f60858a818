package proto

// MaxDelegatedAtOnce bounds the tasks of one [Delegation].
const MaxDelegatedAtOnce = 32

// Delegate bounds what an agent may add to its run.
type Delegate struct {
	// Max counts the tasks that it adds, with those that they add in turn.
	Max int `json:"max"`
}

// Delegation is an agent's wish to have other agents work for it. The gateway
// makes each a copy of the asking task, so that none can have more than that has.
type Delegation struct {
	// Key is unique to the call, so that asking again adds nothing.
	Key  string `json:"key"`
	Jobs []Job  `json:"jobs"`
	// Commits has the asker's work so far, for each repository that it has changed.
	Commits map[string]CommitID `json:"commits,omitempty"`
	// Parallel is how many may run at once.
	Parallel int `json:"parallel"`
}

// Job is one task of a [Delegation].
type Job struct {
	Prompt string `json:"prompt"`
	// OS and Arch, if set, are labels that its device must have.
	OS   string `json:"os,omitempty"`
	Arch string `json:"arch,omitempty"`
}

// Gathered is the answer to a [Delegation]: a result for each job, or else a refusal.
type Gathered struct {
	Key     string      `json:"key"`
	Refusal string      `json:"refusal,omitempty"`
	Results []JobResult `json:"results,omitempty"`
}

// JobResult is how a delegated task ended.
type JobResult struct {
	Task   string     `json:"task"`
	Status TaskStatus `json:"status"`
	// Text is its answer, or why it did not complete. It may be cut short.
	Text    string              `json:"text"`
	Commits map[string]CommitID `json:"commits,omitempty"`
}

// Size returns about how many bytes of text the answer has.
func (g Gathered) Size() int {
	size := len(g.Refusal)
	for _, r := range g.Results {
		size += 256 + len(r.Text)
	}
	return size
}

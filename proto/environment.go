package proto

// Setup installs what a task needs before it starts. A device runs it once, and keeps what it leaves for later tasks.
type Setup struct {
	Run string `json:"run"`
	// Key holds globs of the files on which the result depends.
	Key []string `json:"key,omitempty"`
	// Egress and Env are its own: it has none of the task's, nor the task any of these.
	Egress []string `json:"egress,omitempty"`
	Env    []EnvVar `json:"env,omitempty"`
}

// SecretsOf lists the secrets that some variables hold.
func SecretsOf(env []EnvVar) (refs []SecretRef) {
	for _, v := range env {
		if v.Secret != nil {
			refs = append(refs, *v.Secret)
		}
	}
	return refs
}

// NeedsNetwork reports whether the task or its setup may reach any host.
func (t *TaskSpec) NeedsNetwork() bool {
	return len(t.Egress) > 0 || t.Setup != nil && len(t.Setup.Egress) > 0
}

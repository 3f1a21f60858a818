package wire

// The services of ate-env-guest, which runs inside an actor. These messages
// follow agent-substrate/env at GuestRevision.
const (
	Processes     = "ateenv.v1alpha.ProcessService"
	Files         = "ateenv.v1alpha.FileSystemService"
	GuestRevision = "4468a200b170"
)

// ActorHeader tells the router which actor a call is for, as ATESPACE/NAME.
const ActorHeader = "ate-target-actor"

// StartRequest is StartProcess's.
type StartRequest struct {
	Command        []string   `pb:"1"`
	Env            []Pair     `pb:"3"`
	Stdin          bool       `pb:"4"`
	TimeoutSeconds One[int64] `pb:"5"`
}

// Process is a command that was started.
type Process struct {
	ID       string   `pb:"1"`
	Command  []string `pb:"2"`
	ExitCode int32    `pb:"5"`
}

// OutputRequest is StreamProcessOutput's.
type OutputRequest struct {
	ID           string `pb:"1"`
	StdoutOffset int64  `pb:"2"`
	StderrOffset int64  `pb:"3"`
	Follow       bool   `pb:"4"`
}

// Output has one of its fields set. Exit comes last.
type Output struct {
	Stdout []byte   `pb:"1"`
	Stderr []byte   `pb:"2"`
	Exit   *Process `pb:"3"`
}

// Input is WriteProcessInput's request.
type Input struct {
	ID    string `pb:"1"`
	Data  []byte `pb:"2"`
	Close bool   `pb:"3"`
}

// SignalRequest is SignalProcess's. The signal, by its number on Linux, goes to the process's group.
type SignalRequest struct {
	ID     string `pb:"1"`
	Signal int    `pb:"2"`
}

// FileChunk is WriteFile's request. Only the first has a path and a mode.
type FileChunk struct {
	Path string `pb:"1"`
	Mode int    `pb:"2"`
	Data []byte `pb:"4"`
}

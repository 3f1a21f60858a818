package events

// Input is what made the scheduler decide something about a run. The decision's first
// event has it, and the input's details. For a device's report, [Event.Serial] takes its place.
type Input string

// The inputs.
const (
	InputSubmission Input = "submission"
	InputClaim      Input = "claim"    // a device asked for work
	InputSilence    Input = "silence"  // a device has not been heard from
	InputContact    Input = "contact"  // it has been heard from again
	InputLoss       Input = "loss"     // it can never report on an attempt
	InputDeadline   Input = "deadline" // time has passed
	InputRequest    Input = "request"  // a person asked for something, or answered
	InputTurn       Input = "turn"     // the runs ahead in its concurrency group have ended
	InputRestore    Input = "restore"  // the gateway was restored from a backup
)

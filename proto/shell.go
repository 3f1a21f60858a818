package proto

// A shell is a command that an operator runs inside a task. The operator and the
// device each hold a WebSocket to the gateway, which passes binary messages
// between them. A message's first byte is its [ShellFrame]. The same sockets can
// forward a port instead: see [ShellTunnel].

// ShellPath is where a device dials to serve a shell. The ticket follows it.
const ShellPath = "/api/attempt/shells/"

// MaxShellMessage bounds a message, in bytes.
const MaxShellMessage = 64 << 10

// ShellSubject carries a device's [ShellCall] messages.
func ShellSubject(id DeviceID) string { return Down(id) + ".shell" }

// Shell is what to run.
type Shell struct {
	// Command is empty for an interactive shell.
	Command []string `json:"command,omitempty"`
	// Rows and Cols, unless they are zero, ask for a terminal of that size.
	Rows uint16 `json:"rows,omitempty"`
	Cols uint16 `json:"cols,omitempty"`
	// Port, unless it is zero, asks for connections to that port in the task, in place of a command.
	Port uint16 `json:"port,omitempty"`
}

// ShellCall asks a device to serve a shell.
type ShellCall struct {
	Shell
	Attempt AttemptID `json:"attempt"`
	// Ticket works once, and for a few seconds.
	Ticket string `json:"ticket"`
}

// ShellFrame says what the rest of a shell's message is.
type ShellFrame byte

// The first three go to the device, and the others come from it.
const (
	ShellInput  ShellFrame = 'i'
	ShellEOF    ShellFrame = 'd'
	ShellResize ShellFrame = 'r' // rows and columns, as two big-endian uint16
	ShellStdout ShellFrame = 'o'
	ShellStderr ShellFrame = 'e'
	ShellExit   ShellFrame = 'x' // the exit code, in decimal
	ShellError  ShellFrame = '!' // why the command could not run
	ShellTunnel ShellFrame = 't' // the port is forwarded, and all later messages, both ways, are the bytes of a tunnel
)

// With returns the message that carries data.
func (f ShellFrame) With(data []byte) []byte { return append([]byte{byte(f)}, data...) }

// SplitShellMessage undoes [ShellFrame.With].
func SplitShellMessage(message []byte) (ShellFrame, []byte) {
	if len(message) == 0 {
		return 0, nil
	}
	return ShellFrame(message[0]), message[1:]
}

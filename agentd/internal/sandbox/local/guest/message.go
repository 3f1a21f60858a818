package guest

// Op says what a request asks for.
type Op int

// Each request gets one reply, with the same ID.
const (
	// Setup carries out Steps, up to the first that fails.
	Setup Op = iota + 1
	// Run starts Command with FDs as its first files, an empty input before
	// them if it asks for that. The reply comes when it exits: Number is its code.
	Run
	// Signal sends the signal Number to all that the request Target started, or
	// to [Everything]. In the reply, Number is zero if nothing is left.
	Signal
	// Count replies with the Number of threads that the guest's commands have.
	Count
	// Listen replies with a socket that listens on the guest's loopback: at the IPv4 address Target, and the port Number.
	Listen
	// ListenUDP is the same for datagrams.
	ListenUDP
	// OpenTerminal replies with the master side of a new pseudo-terminal.
	OpenTerminal
	// Socket replies with a TCP socket of the address family Number, in the guest's network.
	Socket
	// OpenFolder replies with the folder Command.Dir.
	OpenFolder
)

// Everything is the Target that stands for all of a guest's processes.
const Everything = 0

// Message is a request or a reply.
type Message struct {
	Op                 Op
	ID, Target, Number int
	Steps              []Step
	Command            Command
	// Idle is set in the reply to a Run if no process at all is left.
	Idle bool
	// Error is set in the reply to a request that failed.
	Error string
	// FDs belong to whoever receives the message.
	FDs []int
}

// Command is a program to start.
type Command struct {
	// Argv[0] is looked up in the PATH of Env.
	Argv, Env []string
	// Wrapper, which begins with an absolute path, is put before Argv.
	Wrapper []string
	Dir     string
	Flags   int
	// Namespaces holds the clone flags for those that the command, which is another guest, gets anew.
	Namespaces int
	// Processes, unless it is 0, lowers the command's RLIMIT_NPROC.
	Processes int
}

// Flags of a [Command].
const (
	EmptyInput = 1 << iota
	// Terminal makes the command's input its controlling terminal.
	Terminal
	// InNetwork says that the request's last file is the network namespace to start in. Later commands need one of their own.
	InNetwork
)

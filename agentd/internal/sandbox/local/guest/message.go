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
	// to everything if Target is zero. In the reply, Number is zero if nothing is left.
	Signal
	// Listen replies with a socket that listens on the guest's loopback.
	Listen
	// OpenTerminal replies with the master side of a new pseudo-terminal.
	OpenTerminal
)

// Message is a request or a reply.
type Message struct {
	Op                 Op
	ID, Target, Number int
	Steps              []Step
	Command            Command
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
}

// Flags of a [Command].
const (
	EmptyInput = 1 << iota
	// Terminal makes the command's input its controlling terminal.
	Terminal
)

// Step is one change to the guest's surroundings. Only Linux has any.
type Step struct {
	Kind               StepKind
	Path, Source, Data string
	Flags              int
}

// StepKind says what a [Step] does, and how it reads the other fields.
type StepKind int

// The steps that mount create Path if it is missing, and refuse to follow a link to it.
const (
	// Mount mounts a new file system of type Source, with mount Flags and options Data.
	Mount StepKind = iota + 1
	// Bind shows Source, and the mounts below it, with the attributes Flags.
	Bind
	// Offer is like Bind, but does nothing if Source is no longer a folder.
	Offer
	// Pin mounts Path on itself, even if it is a link, with the attributes
	// Flags. It can then be neither renamed nor removed.
	Pin
	// Overlay mounts an overlay with the options Data or, where the kernel
	// refuses, does as Bind does.
	Overlay
	// Attach mounts the detached tree that is the request's file number Flags.
	Attach
	// Seal makes the mount at Path read-only, but not those below it.
	Seal
	// Symlink makes Path a link to Source.
	Symlink
	// Isolate cuts the mounts off from the host's, names the host Data and raises the loopback.
	Isolate
	// Pivot makes Path the root, and lets go of the old one.
	Pivot
	// Ruleset begins a Landlock ruleset that handles the rights Flags.
	Ruleset
	// Scope is like Ruleset, and also keeps signals and abstract sockets in.
	Scope
	// Allow grants the rights Flags beneath Path, if it exists.
	Allow
	// Filter installs the seccomp program Data.
	Filter
	// Reserve sets a thread aside, which later Setup requests use, unconfined.
	Reserve
	// Confine enforces the ruleset, if there is one, and drops all capabilities.
	Confine
)

// Attributes of a mount, as mount_setattr has them.
const (
	ReadOnly  = 0x1
	NoDevices = 0x4
)

// code passes each field to c, which either writes or fills it.
func (m *Message) code(c *codec) {
	c.ints((*int)(&m.Op), &m.ID, &m.Target, &m.Number, &m.Command.Flags, &m.Command.Namespaces)
	c.string(&m.Error)
	c.string(&m.Command.Dir)
	list(c, &m.Command.Argv, c.string)
	list(c, &m.Command.Env, c.string)
	list(c, &m.Command.Wrapper, c.string)
	list(c, &m.Steps, func(s *Step) {
		c.ints((*int)(&s.Kind), &s.Flags)
		c.string(&s.Path)
		c.string(&s.Source)
		c.string(&s.Data)
	})
}

// codec stands in for package encoding/gob, which the guest cannot import.
// Both ends are the same program, so it trusts what it reads.
type codec struct {
	buf     []byte
	reading bool
}

func (c *codec) ints(values ...*int) {
	for _, v := range values {
		if !c.reading {
			c.buf = append(c.buf, byte(*v), byte(*v>>8), byte(*v>>16), byte(*v>>24))
			continue
		}
		*v = int(c.buf[0]) | int(c.buf[1])<<8 | int(c.buf[2])<<16 | int(c.buf[3])<<24
		c.buf = c.buf[4:]
	}
}

func (c *codec) string(s *string) {
	n := len(*s)
	c.ints(&n)
	if c.reading {
		*s, c.buf = string(c.buf[:n]), c.buf[n:]
	} else {
		c.buf = append(c.buf, *s...)
	}
}

func list[T any](c *codec, items *[]T, item func(*T)) {
	n := len(*items)
	c.ints(&n)
	if c.reading {
		*items = make([]T, n)
	}
	for i := range n {
		item(&(*items)[i])
	}
}

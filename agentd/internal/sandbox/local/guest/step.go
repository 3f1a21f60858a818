package guest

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
	// Isolate cuts the mounts off from the host's, and names the host Data.
	Isolate
	// RaiseLoopback readies a new network. If it could free all the ports, so that a guest with no
	// rights there could use it, it adds to the reply the namespace, and its "dev" and "sockstat" in /proc.
	RaiseLoopback
	// Enter mounts an empty tmpfs at Path, which exists, and makes that the folder that later paths start from.
	Enter
	// Visit makes Path the folder that later paths start from.
	Visit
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
	// Supervised is like Filter, and adds to the reply the file on which the calls that the program hands over arrive.
	Supervised
	// Join moves the thread that starts commands to a cgroup, by the file Path.
	Join
	// Reserve sets a thread aside, which later Setup and Signal requests use, unconfined.
	Reserve
	// Confine enforces the ruleset, if there is one, and drops all capabilities.
	Confine
)

// Attributes of a mount, as mount_setattr has them.
const (
	ReadOnly  = 0x1
	NoDevices = 0x4
)

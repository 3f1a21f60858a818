// Package sandbox says what a confined place to run commands can do. Its
// sub-packages are the back ends.
package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"time"
)

// Grace is how long a process has between being asked to stop and being killed.
const Grace = 10 * time.Second

// Workspace is where commands find their workspace. See [Sandbox.Path].
const Workspace = "/workspace"

// A Backend makes sandboxes. It is safe for concurrent use.
type Backend interface {
	// Open fails rather than give less confinement than spec asks for.
	Open(ctx context.Context, spec Spec) (Sandbox, error)
	Close() error
}

// Spec describes a sandbox.
type Spec struct {
	// Workspace is the host folder that commands may change.
	Workspace string
	// Layers show through Workspace, as those of a [Mount] do.
	Layers []string
	// InPlace shows Workspace at its own path instead of at /workspace.
	InPlace bool
	// ReadOnly lists paths under Workspace that can be neither changed nor created.
	ReadOnly []string
	// Mounts are further host folders that commands can see.
	Mounts []Mount
	// UserCaches lets commands read the user's package caches.
	UserCaches bool
	// Root, if it has Layers, takes the place of the host's system. It takes namespaces, as do Sidecars.
	Root Root
	// Sidecars each have a Root, and share only this sandbox's network and limits. They are killed when it closes.
	Sidecars []Spec
	// Home may give the private home Layers, or a Source that outlasts the sandbox.
	Home Mount
	// HomeFiles are put in the private home, by their slash-separated names. An unconfined sandbox has none.
	HomeFiles map[string][]byte
	// Env holds KEY=VALUE pairs for every command. The sandbox itself supplies AX_WORKSPACE, and
	// what a login would. Of this process's, only the locale, time zone and certificates are inherited.
	Env []string
	// Unconfined runs commands with the user's own rights. They still end with the sandbox.
	Unconfined bool
	// Egress is the proxy that is the only way out, and that the usual
	// variables name. There is no way out when it is nil. An unconfined sandbox
	// has the whole network, and ignores it.
	Egress Server
	// Forwards answer at these addresses, where the sandbox has a loopback of its own.
	Forwards map[netip.AddrPort]Server
	// Names, if set, answers look-ups there too.
	Names NameServer
	// Loopback has the ports that commands reach directly where Seatbelt has them share this machine's.
	// Zero stands for all, and lets them listen too.
	Loopback []uint16
	// Metadata, if set, answers at AX_METADATA_URL. If it is Egress too, they share a port.
	Metadata Server
	// Limits bound all the sandbox's commands together.
	Limits Limits

	// The rest is for a [Remote] sandbox. Name finds one that was suspended, and
	// Hosts, as HOST or HOST:PORT, take the place of Egress.
	Name, Image string
	Hosts       []string
}

// Root is an image's files and variables.
type Root struct {
	// Layers are host folders, the top one first, that are never changed.
	Layers []string
	Env    []string
	// Writable lets commands change it. That goes to Source, or is thrown away if there is none.
	Writable bool
	Source   string
	// AsRoot has commands seem to be root, as package managers demand. They have no more rights for it.
	AsRoot bool
}

// A Server answers the connections that commands make to a port on their loopback.
type Server interface {
	// Serve returns when ctx ends, having closed l and every connection.
	Serve(ctx context.Context, l net.Listener) error
}

// A NameServer answers the DNS queries of commands.
type NameServer interface {
	// ServeNames returns when ctx ends, having closed conn and all that it listened on.
	ServeNames(ctx context.Context, conn net.PacketConn, listen Listen)
}

// Listen listens at an IPv4 address of a sandbox's loopback.
type Listen = func(netip.AddrPort) (net.Listener, error)

// Limits bound the use of resources. Zero means no limit.
type Limits struct {
	// CPU is in cores, and may be a fraction.
	CPU float64
	// Memory is in bytes.
	Memory int64
	// Processes counts threads too.
	Processes int
}

// A Resource is what one field of [Limits] bounds.
type Resource string

// The resources that can be limited.
const (
	CPU       Resource = "cpu"
	Memory    Resource = "memory"
	Processes Resource = "processes"
)

// Mount shows a host folder inside a sandbox.
type Mount struct {
	Source string
	// Target is an absolute path. See [Sandbox.Path].
	Target   string
	Writable bool
	// Layers are host folders, the top one first, that show through a writable Source and are never
	// changed: what commands write goes to Source. Without overlays they are copied into it, once.
	Layers []string
	// Spare says that commands can do without the layers, and that Source holds nothing else. A copy may then be left out.
	Spare bool
}

// A Sandbox runs commands that share files and a loopback network. It is safe
// for concurrent use. Nothing started in it outlives it, or this process.
type Sandbox interface {
	// Path returns the name by which commands reach target, which is
	// "/workspace" or a mount's Target. It differs from target where the
	// sandbox has no file system view of its own.
	Path(target string) string
	// Files gives access to the workspace, within the same limits as commands have.
	Files() FS
	// Run returns as soon as the command's own process has exited and what it
	// wrote has been delivered, even if background processes hold its output open.
	// When ctx ends first, all that the command started is terminated, and
	// killed after [Grace]. An error means that the command could not start or
	// that the sandbox broke.
	Run(ctx context.Context, cmd Command) (Exit, error)
	// Dial connects to a port on which a command listens. It reaches nothing that a command could not.
	Dial(ctx context.Context, port uint16) (*net.TCPConn, error)
	// Close stops what is still running, in the same way, and waits for it.
	Close() error
}

// A Local sandbox works in this machine's own folders.
type Local interface {
	Sandbox
	// Folder opens "/workspace" or a mount's Target as commands see it. Unlike Files, it shows the layers too.
	// It must be called before any command has run, which could make that name lead elsewhere.
	Folder(target string) (*os.Root, error)
	// Owner reports whether this process's files seem to commands to have another user and group, and which.
	Owner() (uid, gid int, renamed bool)
	// Sidecar returns the one at an index of the spec's.
	Sidecar(i int) Sandbox
}

// Command is a program to run. It has no controlling terminal unless it asks for one.
type Command struct {
	Argv []string
	// Dir is absolute as commands see it, or relative to the workspace.
	Dir string
	// Env is added to the sandbox's.
	Env []string
	// Stdin is empty when nil.
	Stdin io.Reader
	// Stdout also receives standard error, in order, when Stderr is nil.
	Stdout, Stderr io.Writer
	// Terminal, if set, puts a pseudo-terminal between the command and Stdin and Stdout.
	Terminal *Terminal
}

// Terminal describes a pseudo-terminal.
type Terminal struct {
	Size Size
	// Resize carries later sizes. It may be nil.
	Resize <-chan Size
}

// Size is a terminal's size in characters.
type Size struct{ Rows, Cols uint16 }

// Exit is how a command ended.
type Exit struct {
	// Code is 128 plus the signal's number if a signal ended the command.
	Code int
	// OutOfMemory says that the command failed, and that the memory limit
	// killed a process of the sandbox while it ran.
	OutOfMemory bool
	// TooManyProcesses says that the sandbox was killed for those, where no limit could make a fork fail.
	TooManyProcesses bool
}

// FS is a workspace. Names are slash-separated and relative to its root, and
// nothing leads outside it, not even a symbolic link.
type FS interface {
	fs.ReadDirFS
	fs.ReadFileFS
	fs.StatFS
	fs.ReadLinkFS
	// WriteFile creates missing folders. An existing file keeps its mode, and a link is followed.
	WriteFile(name string, data []byte, perm fs.FileMode) error
	Remove(name string) error
}

// A Remote sandbox is on another machine, and works on copies of its spec's folders.
type Remote interface {
	Sandbox
	// FilesAt is Files for another folder, named as commands see it.
	FilesAt(dir string) (FS, error)
	// Stop ends all commands as Close does, and leaves the files to be collected.
	Stop()
	// Collect makes the workspace and the writable mounts the same as their copies.
	Collect(ctx context.Context) error
	// Suspend is like Close, but keeps the workspace's copy for the next sandbox of the same name.
	Suspend() error
}

// Do runs a command whose only result is whether it succeeds.
func Do(ctx context.Context, box Sandbox, cmd Command) error {
	exit, err := box.Run(ctx, cmd)
	if err == nil && exit.Code != 0 {
		return fmt.Errorf("exit code %d", exit.Code)
	}
	return err
}
